// A folder of notes under version control.
import { execFileSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import path from "node:path";

export class Notebook {
  constructor(private readonly folder: string) {}

  read(name: string): Promise<string> {
    const file = path.resolve(this.folder, name);
    if (!file.startsWith(this.folder + path.sep)) {
      throw new Error("no such note");
    }
    return readFile(file, "utf8");
  }

  history(author: string): string {
    return execFileSync("git", ["log", `--author=${author}`], { cwd: this.folder }).toString();
  }
}
