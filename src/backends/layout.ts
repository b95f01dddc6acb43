/** The layout of a record in a buffer, declared once for TypeScript and for WGSL. */

export interface RecordLayout<Member extends string> {
  /** The word of each member, from the start of the record. */
  readonly offsets: Readonly<Record<Member, number>>;
  readonly words: number;
  /** The same for a program's `constants`: member `caseNumber` of BLOCK is BLOCK_CASE_NUMBER, beside BLOCK_WORDS. */
  readonly constants: Readonly<Record<string, number>>;
}

/** A record with one word for each member, in order. */
export function recordLayout<const Member extends string>(
  name: string,
  members: readonly Member[],
): RecordLayout<Member> {
  const offsets = Object.fromEntries(members.map((member, word) => [member, word])) as Record<Member, number>;
  const constantName = (member: string): string => `${name}_${member.replace(/[A-Z]/g, '_$&').toUpperCase()}`;
  const constants = Object.fromEntries([...members, 'words'].map((member, word) => [constantName(member), word]));
  return { offsets, words: members.length, constants };
}
