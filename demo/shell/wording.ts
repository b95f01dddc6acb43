/** The library's messages advise options of the command or of the API. On the page they name its controls. */

const METHOD_ADVICE = /\b(?:use|try) (?:--method|the method) ([a-z-]+(?:(?:,| or) (?:--method )?[a-z-]+)*)/g;
/** The last clause or sentence of a message, if it advises a flag. */
const FLAG_ADVICE = /[;.] [^;.]*(?<= )--[a-z][^;.]*$/;
/** Other messages start with the name of a file or a variable, whose case must stay. */
const OPENING_WORD = /^(?:the|these|this|an?|no|none|only|some)(?= )/;

/** @param methods the label of each choice under "Method", by its name in the API */
export function inPageWords(message: string, methods: ReadonlyMap<string, string> = new Map()): string {
  const chooseMethod = (advice: string, list: string): string => {
    const labels = list.split(/,? (?:or )?(?:--method )?/).flatMap((name) => methods.get(name) ?? []);
    return labels.length > 0 ? `choose “${labels.join('” or “')}” under “Method”` : advice;
  };
  const words = message
    .replace(METHOD_ADVICE, chooseMethod)
    .replace(FLAG_ADVICE, '')
    .replace(OPENING_WORD, (word) => word[0].toUpperCase() + word.slice(1));
  return /[.?]$/.test(words) ? words : `${words}.`;
}
