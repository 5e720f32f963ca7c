export interface Diff {
  patch: string;
  files: { path: string; change: "added" | "modified" | "deleted"; added: number; removed: number }[];
}
