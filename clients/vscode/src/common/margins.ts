/** The margin of a mark that follows a line. */

/**
 * A mark that widened a full row of wrapped text would let the text scroll sideways, out of view.
 * CSS counts a percentage as 0 while it measures a line, so the right margin cancels the mark's width there.
 * It is 0 once the line is laid out, so what follows the mark is not drawn over it.
 */
export function marginAfterLine(gapCharacters: number, markCharacters: number): string {
  return `0 min(0px, 100000% - ${gapCharacters + markCharacters - 0.1}ch) 0 ${gapCharacters}ch`;
}
