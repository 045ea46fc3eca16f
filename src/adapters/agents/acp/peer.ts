/** What is particular to the agent at the other end. */
export interface Peer {
  title: string;
  /** What differs between a tool's outputs even for the same result, and would hide a loop from the watchdog. */
  outputNoise?: RegExp;
  /** For an agent that gives a failure as a last piece of text, and then `end_turn`. Group 1 is an HTTP status. */
  errorAsText?: RegExp;
  /** It takes a cancelled turn out of its session, so it is stopped by a signal alone. */
  forgetsCancelledTurn?: boolean;
  /** It says `end_turn` even if the provider blocked or cut its last answer. */
  hidesCutAnswers?: boolean;
}
