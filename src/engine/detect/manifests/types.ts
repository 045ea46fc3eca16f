/** One folder of the repository. Names are relative to it. */
export interface Folder {
  has(...names: string[]): boolean;
  /** Empty when the file is absent. */
  read(name: string): Promise<string>;
  /** The files in it and below it. */
  files: string[];
}

/** A shell line, to be run in the folder. A false one does not apply. */
type Line = string | false | undefined;

export interface Commands {
  setup?: Line[];
  format?: Line[];
  /** In a list, the first that turns out to be a check is taken. */
  validation?: (Line | string[])[];
  /** For a check, one to try when it cannot run. */
  instead?: Record<string, string>;
  /** Whether these commands already cover the project in a subfolder, as a workspace's do. */
  covers?(subfolder: string): boolean;
}

export interface Ecosystem {
  /** As `installerOf` calls it. */
  language?: string;
  /** A folder with a file of such a name is a project. */
  manifest: RegExp;
  commands(folder: Folder, manifest: string): Commands | Promise<Commands>;
}
