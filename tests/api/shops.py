"""Two small repositories and a loopback server, for the tests of Slack and MCP."""

import socket
import threading
from contextlib import contextmanager

import uvicorn

REMOTE = "https://github.com/example/shop"
SHOP = {
    "shop/__init__.py": "",
    "shop/price.py": '''
        def round_price(amount):
            """Round a price to whole cents."""
            return round(amount, 2)
    ''',
    "shop/cart.py": '''
        from shop.price import round_price


        def cart_total(items):
            """Add up the items in a cart."""
            return round_price(sum(items))
    ''',
    "tests/test_cart.py": """
        from shop.cart import cart_total


        def test_total():
            assert cart_total([1, 2]) == 3
    """,
}
VAULT = {
    "vault.py": '''
        def round_salary(amount):
            """Round a salary to the CONFIDENTIAL step."""
            return amount // 500 * 500
    '''
}


def index_shop(cc, make_repo):
    repo = make_repo(SHOP, "shop")
    repo.git("remote", "add", "origin", f"{REMOTE}.git")
    cc.index(repo, vectors=False)
    return repo


def index_vault(cc, make_repo):
    repo = make_repo(VAULT, "vault")
    repo.git("remote", "add", "origin", "https://github.com/example/vault.git")
    cc.index(repo, vectors=False)
    return repo


@contextmanager
def serving(app, lifespan="off"):
    """Serve an ASGI app on a free port, and give its address."""
    server = uvicorn.Server(uvicorn.Config(app, lifespan=lifespan, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()
