import type { ImportFormat, ListChoices, ListLayout, Repository, TaskImport } from '../../contract/index.js';

export interface Draft {
  title: string;
  body: string;
  finished?: boolean;
}

export interface List<Item extends Draft = Draft> {
  items: Item[];
  /** What was left out, as sentences. */
  notes: string[];
  layout?: ListLayout;
}

/** A list as a format gave it, unchecked. `place` names an item in a message, as "Row 3" does. */
export type RawList = List<Draft & { place: string }>;

export interface ImportRequest extends ListChoices {
  repository: Repository;
  text: string;
  /** Default: told from the text. */
  format?: ImportFormat;
  agent?: string;
  model?: string;
  maxCostUsd?: number;
  requestedBy?: string;
}

export interface Imports {
  /** Reads a list, or starts the task that drafts one from prose. Creates no issue. The same text is the same import. */
  preview(request: ImportRequest): Promise<TaskImport>;
  /** The import that the same text gives with these choices. */
  reread(id: string, choices: ListChoices): Promise<TaskImport>;
  /** Throws `not_found`. */
  get(id: string): Promise<TaskImport>;
  /** Has these items created, counted from 1, or all. What is already an issue is left alone. */
  approve(id: string, approval: { items?: number[]; labels: string[] }): Promise<TaskImport>;
}
