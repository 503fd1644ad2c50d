"""A small client of the Language Server Protocol, and how to start a server for each language.

No dependency of the project is fetched: a server says nothing of what it cannot work out.
"""

import json
import re
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

Json = Any


class Server(NamedTuple):
    command: tuple[str, ...]
    language: str
    suffixes: tuple[str, ...]
    prepare: Callable[[Path], Json]
    """Makes a copy of a project loadable without its dependencies, and gives the options."""
    ready: Callable[[Json], bool] | None = None
    """Whether a notification's parameters say that the project is loaded."""
    opens_files: bool = False


def _prepare_go(root: Path) -> Json:
    for manifest in root.rglob("go.mod"):
        kept = re.findall(r"(?m)^(?:module .*|go \d+\.\d+)", manifest.read_text())
        manifest.write_text("\n".join(kept) + "\n")
    return {"env": {"GOPROXY": "off", "GOTOOLCHAIN": "local"}, "diagnosticsDelay": "1h"}


def _prepare_typescript(root: Path) -> Json:
    for manifest in list(root.rglob("package.json")):
        name = json.loads(manifest.read_text()).get("name")
        if name and not (link := root / "node_modules" / name).exists():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(manifest.parent)
    return {"disableAutomaticTypingAcquisition": True, "tsserver": {"useSyntaxServer": "never"}}


def _prepare_rust(root: Path) -> Json:
    def output(*command: str) -> str:
        return subprocess.run(command, cwd=root, check=True, capture_output=True, text=True).stdout

    packages = json.loads(output("cargo", "metadata", "--no-deps", "--offline"))["packages"]
    targets = [(package, target) for package in packages for target in package["targets"]]
    libraries = {p["name"]: i for i, (p, target) in enumerate(targets) if "lib" in target["kind"]}
    crates = []
    for index, (package, target) in enumerate(targets):
        names = {one["name"]: one["rename"] or one["name"] for one in package["dependencies"]}
        names[package["name"]] = package["name"]
        crates.append(
            {
                "root_module": target["src_path"],
                "edition": target["edition"],
                "cfg": ["test", "unix", *(f'feature="{name}"' for name in package["features"])],
                "deps": [
                    {"crate": libraries[name], "name": alias.replace("-", "_")}
                    for name, alias in names.items()
                    if libraries.get(name, index) != index
                ],
            }
        )
    sysroot = output("rustc", "--print", "sysroot").strip()
    source = f"{sysroot}/lib/rustlib/src/rust/library"
    # Left to itself, the server would ask Cargo to fetch the standard library's dependencies.
    layers = ("core", "alloc", "std")
    standard = [
        {
            "display_name": name,
            "root_module": f"{source}/{name}/src/lib.rs",
            "edition": "2024",
            "cfg": ["unix"],
            "deps": [{"crate": i, "name": lower} for i, lower in enumerate(layers[:index])],
        }
        for index, name in enumerate(layers)
    ]
    toolchain = {"sysroot": sysroot, "sysroot_src": source, "sysroot_project": {"crates": standard}}
    return {
        "linkedProjects": [{**toolchain, "crates": crates}],
        "checkOnSave": False,
        "cachePriming": {"enable": False},
        "procMacro": {"enable": False},
    }


def _prepare_java(root: Path) -> Json:
    for module in root.rglob("module-info.java"):
        module.unlink()
    sources = [str(folder.relative_to(root)) for folder in root.glob("**/src/*/java")]
    java = {
        "import": {"maven": {"enabled": False}, "gradle": {"enabled": False}},
        "autobuild": {"enabled": False},
        "project": {"sourcePaths": sources},
    }
    first = next((root / sources[0]).rglob("*.java"))
    return {
        "settings": {"java": java},
        "triggerFiles": [first.as_uri()],
        # Without it, the server says nothing of a name that means a class of the JDK.
        "extendedClientCapabilities": {"classFileContentsSupport": True},
    }


def _prepare_c(root: Path) -> Json:
    # Quoted includes only, or a bundled library's `stdint.h` would hide the system's.
    folders = sorted({header.parent for header in root.rglob("*.h")}, key=lambda f: len(f.parts))
    return {"fallbackFlags": ["-xc", "-w", "-ferror-limit=0", *(f"-iquote{f}" for f in folders)]}


SERVERS = (
    Server(("gopls",), "go", (".go",), _prepare_go, opens_files=True),
    Server(
        ("typescript-language-server", "--stdio"),
        "typescript",
        (".ts", ".tsx", ".mts"),
        _prepare_typescript,
        opens_files=True,
    ),
    Server(("rust-analyzer",), "rust", (".rs",), _prepare_rust, lambda p: p.get("quiescent")),
    Server(
        ("jdtls", "-data", "../jdtls"),
        "java",
        (".java",),
        _prepare_java,
        lambda p: p.get("type") == "ServiceReady",
    ),
    Server(
        ("clangd", "--background-index=false", "--log=error", "-j=1"),
        "c",
        (".c", ".h"),
        _prepare_c,
        opens_files=True,
    ),
)


class Client:
    def __init__(self, server: Server, root: Path, sink: IO[bytes], source: IO[bytes]) -> None:
        self.server, self.root, self._sink, self._source = server, root, sink, source
        self._opened: set[str] = set()
        self._asked = 0

    def start(self) -> None:
        capabilities = {
            "textDocument": {"documentSymbol": {"hierarchicalDocumentSymbolSupport": True}},
            "experimental": {"serverStatusNotification": True},
        }
        self._request(
            "initialize",
            processId=None,
            rootUri=self.root.as_uri(),
            workspaceFolders=[{"uri": self.root.as_uri(), "name": self.root.name}],
            capabilities=capabilities,
            initializationOptions=self.server.prepare(self.root),
        )
        self._send(method="initialized", params={})
        while self.server.ready and not self.server.ready(self._receive().get("params") or {}):
            pass

    def ask(self, method: str, path: str, **params: Json) -> list[Json]:
        """The result of `textDocument/METHOD`. An error, as for a token in a string, is none."""
        file = self.root / path
        if self.server.opens_files and path not in self._opened:
            self._opened.add(path)
            language = self.server.language + "react" * path.endswith(".tsx")
            text = file.read_text(errors="replace")
            document = {"uri": file.as_uri(), "languageId": language, "version": 1, "text": text}
            self._send(method="textDocument/didOpen", params={"textDocument": document})
        reply = self._request(
            f"textDocument/{method}", textDocument={"uri": file.as_uri()}, **params
        )
        return reply.get("result") or []

    def _request(self, method: str, **params: Json) -> Json:
        self._asked += 1
        self._send(id=self._asked, method=method, params=params)
        while "method" in (message := self._receive()):
            pass
        return message

    def _send(self, **message: Json) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._sink.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._sink.flush()

    def _receive(self) -> Json:
        headers = b"".join(iter(lambda: self._source.readline().strip(), b""))
        if not (length := re.search(rb"Content-Length: (\d+)", headers)):
            raise RuntimeError(f"{self.server.command[0]} stopped")
        message = json.loads(self._source.read(int(length[1])))
        if "method" in message and "id" in message:
            self._send(id=message["id"], result=None)
        return message


@contextmanager
def serving(server: Server, root: Path) -> Iterator[Client]:
    """A client of a server that has loaded `root`, which it may change."""
    pipe = subprocess.PIPE
    with subprocess.Popen(server.command, cwd=root, stdin=pipe, stdout=pipe) as process:
        assert process.stdin
        assert process.stdout
        try:
            client = Client(server, root, process.stdin, process.stdout)
            client.start()
            yield client
        finally:
            process.terminate()
