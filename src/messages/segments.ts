// The GSM 03.38 default alphabet, and the extension whose characters take an escape before them.
const GSM_TEXT = /^[\n\r\x20-\x5f\x61-\x7e\f€¡£¤¥§¿ÄÅÆÇÉÑÖØÜßàäåæèéìñòöøùüΓΔΘΛΞΠΣΦΨΩ]*$/;
const GSM_EXTENSION = "\f^{}\\[~]|€";

const GSM = {
  single: 160,
  concatenated: 153,
  widthOf: (character: string) => (GSM_EXTENSION.includes(character) ? 2 : 1),
};
const UCS2 = {
  single: 70,
  concatenated: 67,
  widthOf: (character: string) => character.length,
};

/** An escape pair or a surrogate pair is never split, so a segment may end one unit short. */
export function countSegments(text: string): number {
  if (text.length <= UCS2.single) return 1;
  const { single, concatenated, widthOf } = GSM_TEXT.test(text) ? GSM : UCS2;
  let total = 0;
  let segments = 1;
  let filled = 0;
  for (const character of text) {
    const width = widthOf(character);
    total += width;
    filled += width;
    if (filled > concatenated) {
      segments += 1;
      filled = width;
    }
  }
  return total <= single ? 1 : segments;
}
