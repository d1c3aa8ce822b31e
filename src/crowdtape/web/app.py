"""The dashboard's pages, and the JSON API behind them."""

import asyncio
import hashlib
from collections.abc import Callable
from datetime import datetime
from importlib.metadata import version
from importlib.resources import files
from typing import Annotated, Any

import fastapi
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.responses import FileResponse, HTMLResponse
from fastapi.staticfiles import StaticFiles
from pydantic import ValidationError

from crowdtape.errors import CrowdtapeError
from crowdtape.store.store import Store
from crowdtape.studies.frames import rename
from crowdtape.studies.tape import Tape
from crowdtape.views.html import environment
from crowdtape.web.answers import STATUS, Answers
from crowdtape.web.guard import Guard
from crowdtape.web.pages import PAGES, PANELS, Address, Page
from crowdtape.web.panel import Answer, Panel, Query
from crowdtape.web.panels.frames import Renaming

SECONDS_FOR_A_PAGE = 3
"""After this a page is sent with the panels that are ready, and fills in the rest by itself."""
STATIC: list[str | tuple[str, str]] = [("crowdtape.web", "static"), ("crowdtape.views", "static")]
PLOTLY = files("plotly") / "package_data" / "plotly.min.js"
TEMPLATES = environment("crowdtape.web")


def create_app(store: Store, *, token: str | None = None) -> FastAPI:
    """The app that reads `store`. Without a token it answers to this machine's own names alone."""
    app = FastAPI(title="crowdtape", version=version("crowdtape"), docs_url=None, redoc_url=None)
    answers = Answers(store)
    for panel in PANELS:
        route = app.get(f"/api/{panel.name}", name=panel.name, description=panel.load.__doc__)
        route(_api(panel, answers))
    for page in PAGES:
        app.get(page.path, include_in_schema=False)(_page(page, answers))

    @app.post("/api/frames/rename")
    async def rename_frame(change: Renaming) -> Renaming:
        """Give a frame a name that outlasts refits."""
        try:
            frame_id = await asyncio.to_thread(rename, store, change.id, change.name)
        except CrowdtapeError as error:
            raise HTTPException(STATUS.get(type(error), 503), str(error)) from None
        answers.forget()
        return Renaming(id=frame_id, name=change.name)

    @app.get("/api/health")
    def health() -> dict[str, object]:
        """Whether the store can be read. For its sources, see /api/sources."""
        return {"ok": True, "version": app.version, "simulated": Tape(store).simulated}

    @app.get("/static/plotly.min.js", include_in_schema=False)
    def plotly() -> Response:
        return FileResponse(str(PLOTLY), headers={"Cache-Control": "max-age=86400"})

    app.mount("/static", StaticFiles(packages=STATIC))
    app.add_middleware(GZipMiddleware, compresslevel=1)
    app.middleware("http")(Guard(token))
    return app


def _api(panel: Panel[Any], answers: Answers) -> Callable[..., Any]:
    async def respond(request: Request, query: Any) -> Response:
        answer = await answers.get(panel, query, wait=0) if _is_watching(request) else None
        answer = answer or await answers.get(panel, query, wait=None)
        assert answer, "Waiting without a limit always ends in an answer."
        if answer.lack:
            raise HTTPException(answer.status, answer.lack)
        return Response(answer.json, media_type="application/json")

    respond.__annotations__["query"] = Annotated[panel.query, fastapi.Query()]
    return respond


def _page(page: Page, answers: Answers) -> Callable[..., Any]:
    async def ask(panel: Panel[Any], given: dict[str, str], watching: bool) -> Answer | None:
        try:
            query = panel.query.model_validate(given)
        except ValidationError as error:
            faults = (f"{fault['loc'][0]}: {fault['msg']}" for fault in error.errors())
            return Answer(lack=f"The address is wrong. {' '.join(faults)}", status=400)
        wait = 0 if watching or panel.slow else SECONDS_FOR_A_PAGE
        return await answers.get(panel, query, wait=wait)

    async def respond(request: Request) -> Response:
        given = {name: value for name, value in request.query_params.items() if value}
        found = await asyncio.gather(*(ask(p, given, _is_watching(request)) for p in page.panels))
        digests = "".join(answer.digest if answer else "-" for answer in found)
        etag = f'"{hashlib.sha256(digests.encode()).hexdigest()[:20]}"'
        if request.headers.get("if-none-match") == etag:
            return Response(status_code=304)
        panels = {panel.name: answer for panel, answer in zip(page.panels, found, strict=True)}
        html = await asyncio.to_thread(_render, page, Address(page.path, given), panels, etag)
        status = 400 if any(answer and answer.status == 400 for answer in found) else 200
        return HTMLResponse(html, status, {"ETag": etag, "Cache-Control": "no-store"})

    def _render(page: Page, here: Address, panels: dict[str, Answer | None], etag: str) -> str:
        tape = Tape(answers.store)
        moments = (answer.data.get("as_of") for answer in panels.values() if answer)
        moment = _asked_moment(here) or next(filter(None, moments), None) or tape.store.clock()
        context = {"here": here, "etag": etag, "moment": moment, "is_simulated": tape.simulated}
        return TEMPLATES.get_template(page.template).render(
            page=page, pages=PAGES, **context, **panels
        )

    return respond


def _asked_moment(here: Address) -> datetime | None:
    try:
        return Query.model_validate(here.parameters).as_of
    except ValidationError:
        return None  # The panels say what is wrong.


def _is_watching(request: Request) -> bool:
    """A page that polls takes the latest answer there is, and gets the next one next time."""
    return request.headers.get("prefer") == "wait=0"
