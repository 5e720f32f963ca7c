import { basename } from "node:path";
import { PassThrough, Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { z } from "@hono/zod-openapi";
import { imageTypeOf } from "../../tools/image.ts";
import { withFile } from "../../workspace/files.ts";
import type { Api } from "../api.ts";
import { Deliverables } from "../deliverables.ts";
import { SERVER_LIMITS } from "../limits.ts";
import { pageWithin } from "../paging.ts";
import { type Route, route } from "../route.ts";
import { Deliverable, Preview } from "../schemas/board.ts";
import { PageQuery, pageOf } from "../schemas/common.ts";
import { SessionPath } from "../schemas/sessions.ts";
import { SecretFilter } from "../secret-filter.ts";
import { treeOf } from "../trees.ts";

const DeliverablePath = z.object({ ...SessionPath.shape, deliverable_id: z.string().max(6000) });
const one = {
  method: "get",
  role: "user",
  path: "/sessions/{id}/deliverables/{deliverable_id}",
  params: DeliverablePath,
} as const;

export const DELIVERABLE_ROUTES: Route[] = [
  route(
    {
      id: "listDeliverables",
      summary: "List the files that the session made",
      method: "get",
      path: "/sessions/{id}/deliverables",
      role: "user",
      params: SessionPath,
      query: PageQuery,
      response: pageOf(Deliverable),
    },
    async ({ api, params, query }) =>
      pageWithin(await (await Deliverables.of(api, await treeOf(api, params.id))).list(), query),
  ),
  route(
    { ...one, id: "downloadDeliverable", summary: "Download a file", media: "application/octet-stream" },
    async ({ api, params, context: { req } }) => {
      const { file, read } = await open(api, params);
      const name = encodeURIComponent(basename(file.path)).replace(
        /['()*]/g,
        (mark) => `%${mark.charCodeAt(0).toString(16)}`,
      );
      const headers = {
        "content-type": "application/octet-stream",
        "content-disposition": `attachment; filename*=UTF-8''${name}`,
      };
      // Nobody would read the body of a HEAD request, and so nobody would close the file.
      return new Response(req.method === "HEAD" ? null : (Readable.toWeb(read()) as ReadableStream), { headers });
    },
  ),
  route(
    {
      ...one,
      id: "previewDeliverable",
      summary: "The start of a text, or a small image",
      path: `${one.path}/preview`,
      response: Preview,
    },
    async ({ api, params }): Promise<Preview> => {
      const { file, read } = await open(api, params);
      const { previewTextBytes, previewImageBytes } = SERVER_LIMITS;
      const start = await buffer(read(previewTextBytes));
      const image = imageTypeOf(start);
      if (image && file.size <= previewImageBytes)
        return {
          kind: "image",
          data_url: `data:${image};base64,${(await buffer(read(previewImageBytes))).toString("base64")}`,
        };
      if (image || start.includes(0)) return { kind: "binary" };
      return { kind: "text", text: start.toString(), truncated: file.size > previewTextBytes };
    },
  ),
];

/** A file, and a way to read up to `limit` bytes of it without the session's secrets. */
async function open(
  api: Api,
  params: z.infer<typeof DeliverablePath>,
): Promise<{ file: Deliverable; read(limit?: number): Readable }> {
  const tree = await treeOf(api, params.id);
  const file = await (await Deliverables.of(api, tree)).find(params.deliverable_id);
  const secrets = Object.entries(await api.vaults.secretsOf(tree.launch?.vault_ids ?? []));
  // In Latin-1 each byte is one character, so all but the secrets passes unchanged.
  const asBytes = Object.fromEntries(secrets.map(([name, value]) => [name, Buffer.from(value).toString("latin1")]));

  function read(limit = Number.POSITIVE_INFINITY): Readable {
    const output = new PassThrough();
    async function* redacted(pieces: AsyncIterable<string>): AsyncGenerator<Buffer> {
      const filter = new SecretFilter(asBytes);
      for await (const piece of pieces) yield Buffer.from(filter.push(piece), "latin1");
      if (file.size <= limit) yield Buffer.from(filter.end(), "latin1");
    }
    withFile(file, (handle) =>
      pipeline(handle.createReadStream({ encoding: "latin1", end: limit - 1 }), redacted, output),
    ).catch((error) => output.destroy(error));
    return output;
  }
  return { file, read };
}
