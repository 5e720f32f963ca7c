export interface Diff {
  /** For reading. */
  patch: string;
  /** For `git apply`: with binary files, and with text in whatever encoding it has. */
  exactPatch: Uint8Array;
  files: { path: string; change: "added" | "modified" | "deleted"; added: number; removed: number }[];
}
