/** One folder of the repository. Names are relative to it. */
export interface Folder {
  has(...names: string[]): boolean;
  /** Empty when the file is absent. */
  read(name: string): string;
  /** The files in it and below it. */
  files: string[];
}

/** Shell lines, to be run in the folder. A false one does not apply. */
export interface Commands {
  setup?: (string | false)[];
  format?: (string | false)[];
  validation?: (string | false)[];
  /** Whether these commands already cover the project in a subfolder, as a workspace's do. */
  covers?(subfolder: string): boolean;
}

export interface Ecosystem {
  /** A folder with a file of such a name is a project. */
  manifest: RegExp;
  commands(folder: Folder, manifest: string): Commands;
}
