"""A service that previews links and spreadsheets."""

import marshal

from fastapi import FastAPI, Request

from previews import title_of

app = FastAPI()


@app.get("/preview")
def preview(url: str) -> dict[str, str]:
    return {"title": title_of(url)}


@app.get("/cell")
def cell(formula: str) -> dict[str, str]:
    return {"value": str(eval(formula))}


@app.post("/sheet")
async def sheet(request: Request) -> dict[str, int]:
    rows = marshal.loads(await request.body())
    return {"rows": len(rows)}
