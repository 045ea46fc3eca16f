/** Only wakes workers. They also look at the database by themselves, so a lost signal delays a task and no more. */
export interface Queue {
  wake(task: { id: string; jobType: string }): void;
  /** Calls back whenever there may be a task to claim. */
  listen(onWake: () => void): void;
  /** A worker that has no room leaves the signals to those that have. */
  setRoom(hasRoom: boolean): void;
  close(): Promise<void>;
}
