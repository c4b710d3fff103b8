// Serves notes that are kept in a git repository.
import express, { type Request, type Response } from "express";

import { Notebook } from "./notebook.js";

const app = express();
const notebook = new Notebook("/var/notes");

app.get("/note", async (request: Request, response: Response) => {
  response.json({ text: await notebook.read(String(request.query.name)) });
});

app.get("/history", (request: Request, response: Response) => {
  const { author } = request.query;
  response.json({ log: notebook.history(String(author)) });
});

app.get("/hello", (request: Request, response: Response) => {
  response.json({ greeting: `Hello, ${request.query.name}` });
});

app.listen(3000, "127.0.0.1");
