// A folder of notes under version control.
import { execSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import path from "node:path";

export class Notebook {
  constructor(private readonly folder: string) {}

  read(name: string): Promise<string> {
    const file = path.join(this.folder, name);
    return readFile(file, "utf8");
  }

  history(author: string): string {
    return execSync(`git log --author="${author}"`, { cwd: this.folder }).toString();
  }
}
