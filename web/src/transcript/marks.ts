/** A piece of what a member was told. Without a `tag`, it is the user's own words. */
export interface Piece {
  tag?: string;
  attributes: Record<string, string>;
  text: string;
}

const MARK = /<tl:(\w+)((?: \w+="(?:[^"\\]|\\.)*")*)>\n([\s\S]*?)\n<\/tl:\1>/g;
const ATTRIBUTE = /(\w+)=("(?:[^"\\]|\\.)*")/g;

/** Undoes the runtime's `marked`, which lets no text close its mark or open another. */
export function piecesOf(text: string): Piece[] {
  const pieces: Piece[] = [];
  let end = 0;
  for (const { 0: whole, 1: tag, 2: pairs = "", 3: body = "", index } of text.matchAll(MARK)) {
    const attributes = Object.fromEntries(
      [...pairs.matchAll(ATTRIBUTE)].map(([, name, value = ""]) => [name, unquoted(value)]),
    );
    pieces.push({ attributes: {}, text: text.slice(end, index) }, { tag, attributes, text: body });
    end = index + whole.length;
  }
  pieces.push({ attributes: {}, text: text.slice(end) });
  return pieces
    .filter((piece) => piece.tag || piece.text.trim())
    .map((piece) => ({ ...piece, text: piece.text.trim() }));
}

/** A user can type something that only looks like a mark. */
function unquoted(value: string): string {
  try {
    return JSON.parse(value);
  } catch {
    return value;
  }
}
