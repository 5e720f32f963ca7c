import { isJSONRPCRequest, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

/** The code of the error that a request gets when its stream is gone. It lies outside the range that MCP assigns. */
export const STREAM_LOST = -31_999;

/** Streamable HTTP that fails a request whose stream is lost, where the library would leave it to time out. */
export class HttpTransport extends StreamableHTTPClientTransport {
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport["send"]>): Promise<void> {
    if (!isJSONRPCRequest(message)) return super.send(message, options);
    const error = { code: STREAM_LOST, message: "the connection was lost before the result came" };
    // The client ignores this second answer to a request that has had its first.
    const onRequestStreamEnd = (): void => this.onmessage?.({ jsonrpc: "2.0", id: message.id, error });
    return super.send(message, { ...options, onRequestStreamEnd });
  }
}
