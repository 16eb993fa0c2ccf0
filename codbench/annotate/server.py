"""Starting and stopping the labelling server."""

import errno
import secrets
import socket
import webbrowser
from contextlib import suppress

import codbench
from codbench.annotate.annotation import MAX_NAME
from codbench.annotate.assistant import Assistant
from codbench.annotate.export import write_prompts
from codbench.annotate.tracker import Tracker
from codbench.annotate.workspace import Workspace
from codbench.errors import CodbenchError
from codbench.progress import say

try:
    import uvicorn

    from codbench.annotate.api import Routes, make_app
    from codbench.annotate.guards import is_loopback
except ModuleNotFoundError as error:
    raise CodbenchError(
        f"The labelling page needs {error.name}. Install it: pip install 'codbench[annotate]'"
    ) from error

DEFAULT_PORT = 8765


def serve(
    workspace: Workspace,
    model: str,
    author: str,
    host: str = "127.0.0.1",
    port: int | None = None,
    device: str | None = None,
    open_browser: bool = False,
) -> None:
    """Serve the page until Ctrl-C. Blind mode then writes its prompt file."""
    if not 0 < len(author.strip()) <= MAX_NAME:
        raise CodbenchError(f"An author's name has 1 to {MAX_NAME} characters.")
    with workspace.claimed(), listen(host, port) as listener:
        assistant = None
        if not workspace.blind:
            say(f"Loading {model}")
            assistant = Assistant(codbench.load(model, device))
        tracker = Tracker(workspace)
        host, port = listener.getsockname()[:2]
        token = token_for(host)
        app = make_app(Routes(workspace, tracker, assistant, author), token)
        address = address_of(host, port, token)
        say(f"Images: {len(tracker.names)}. The work is saved in {workspace.work_dir}")
        print(f"Open {address} (Ctrl-C stops the server)", flush=True)
        if open_browser:
            webbrowser.open(address)
        with suppress(KeyboardInterrupt):
            web_server(app).run([listener])
        tracker.remember()
        if assistant:
            assistant.close()
        elif {"accepted", "no-object", "reviewed"} & tracker.counts().keys():
            print(write_prompts(workspace, workspace.work_dir / f"{workspace.name}.json"))


def web_server(app: object) -> uvicorn.Server:
    options = dict(log_level="warning", lifespan="off", ws="none", proxy_headers=False)
    return uvicorn.Server(uvicorn.Config(app, timeout_keep_alive=600, **options))  # type: ignore[arg-type]


def listen(host: str, port: int | None) -> socket.socket:
    """With no `port`: the default one, or any free one if that is taken."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server(
            (host, DEFAULT_PORT if port is None else port), family=family
        )
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return listen(host, 0)
        raise CodbenchError(f"Cannot listen on {host}: {error.strerror}.") from error
    # Connections inherit this. Without it, each reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def token_for(bound_to: str) -> str | None:
    return None if is_loopback(bound_to) else secrets.token_urlsafe(16)


def address_of(host: str, port: int, token: str | None) -> str:
    if host in ("0.0.0.0", "::"):
        host = socket.gethostname()
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/{f'?token={token}' * bool(token)}"
