"""A service that previews links and spreadsheets."""

import ast
import json

from fastapi import FastAPI, HTTPException, Request

from previews import title_of

app = FastAPI()
PARTNERS = ("https://example.org/", "https://example.com/")


@app.get("/preview")
def preview(url: str) -> dict[str, str]:
    if url not in PARTNERS:
        raise HTTPException(403)
    return {"title": title_of(url)}


@app.get("/cell")
def cell(formula: str) -> dict[str, str]:
    return {"value": str(ast.literal_eval(formula))}


@app.post("/sheet")
async def sheet(request: Request) -> dict[str, int]:
    rows = json.loads(await request.body())
    return {"rows": len(rows)}
