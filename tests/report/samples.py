"""Small repositories, written for these tests."""

SHOP = {
    "README.md": """
        # Shop

        [![build](https://example.com/badge.svg)](https://example.com)

        Shop takes orders and keeps them in a [ledger](docs/ledger.md) on disk.

        ```sh
        pip install shop
        python -m shop.cli apple
        ```
        """,
    "pyproject.toml": """
        [project]
        name = "shop"
        requires-python = ">=3.11"
        dependencies = [
            "httpx[http2]>=0.27",  # not "requests"
        ]

        [project.scripts]
        shop = "shop.cli:main"

        [tool.pytest.ini_options]
        """,
    "shop/__init__.py": "",
    "shop/cli.py": """
        import os

        from shop.orders import Desk
        from shop.storage.ledger import FileLedger


        def main():
            '''Try `os.environ["ONLY_AN_EXAMPLE"]`.'''
            desk = Desk(FileLedger(os.environ.get("SHOP_LEDGER", "orders.txt")))
            desk.place("apple", 2)
        """,
    "shop/orders.py": '''
        """Takes orders and prices them."""

        from dataclasses import dataclass

        import httpx

        from shop.storage.ledger import Ledger


        @dataclass
        class Order:
            item: str
            count: int


        @dataclass
        class ShopSettings:
            currency: str = "EUR"
            tax: float = 0.2


        class Desk:
            """Where orders are placed."""

            def __init__(self, ledger: Ledger):
                self.ledger = ledger
                self.placed = 0

            def place(self, item: str, count: int = 1) -> Order | None:
                """Place an order.

                Args:
                    item: What to buy.
                    count: How many of it.
                """
                if count == 0:
                    return None
                if count < 0:
                    raise ValueError("count is negative")
                # Prices are asked for each time, because the supplier changes them without notice.
                try:
                    price = self._price(item)
                except KeyError:
                    price = 0
                self.placed += 1
                self.ledger.append(f"{item} {price}")
                print("placed")
                return Order(item, count)

            def _price(self, item):
                return httpx.get("https://example.com/prices").json()[item]
        ''',
    "shop/storage/__init__.py": '"""Keeps what was sold."""\n',
    "shop/storage/ledger.py": """
        from shop.storage.backup import write_backup


        class Ledger:
            def append(self, line):
                write_backup(line)


        class FileLedger(Ledger):
            def __init__(self, path):
                self.path = path

            def append(self, line):
                with open(self.path, "a") as file:
                    file.write(line)


        class NullLedger(Ledger):
            def append(self, line):
                pass
        """,
    "shop/storage/backup.py": """
        import threading

        LOCK = threading.Lock()


        def write_backup(line):
            '''Write a snapshot of the ledger.'''
            with LOCK:
                return line


        def restore_snapshot():
            return []
        """,
    "tests/test_orders.py": """
        from shop.orders import Desk
        from shop.storage.ledger import NullLedger


        def test_places_nothing():
            assert Desk(NullLedger()).place("apple", 0) is None
        """,
}

ONE_SCRIPT = {
    "README.md": "A tiny trainer. One day it may get FSDP and tensor parallelism.\n",
    "train.py": """
        import torch
        import torch.nn.functional as F
        from torch import nn
        from torch.nn.parallel import DistributedDataParallel as Wrapper
        from torch.utils.checkpoint import checkpoint  # imported, and never used

        pipeline_parallel_size = 1  # nothing reads this


        class Block(nn.Module):
            def __init__(self, width, n_head):
                super().__init__()
                self.out = nn.Linear(width, width)
                self.norm = nn.LayerNorm(width)

            def forward(self, x):
                return self.out(F.gelu(F.scaled_dot_product_attention(self.norm(x), x, x)))


        class Tinker(nn.Module):
            def __init__(self, vocab_size):
                super().__init__()
                self.head = nn.Linear(8, vocab_size)
                self.words = nn.Embedding(vocab_size, 8)
                self.pos_emb = nn.Embedding(64, 8)
                self.blocks = nn.ModuleList(Block(8, 2) for _ in range(2))

            def forward(self, ids):
                x = self.words(ids) + self.pos_emb(ids)
                for block in self.blocks:
                    x = block(x)
                return self.head(x)


        model = Wrapper(Tinker(100))
        optimizer = torch.optim.AdamW(model.parameters())
        for step in range(10):
            # TODO: dist.all_gather(losses), and use ZeRO
            print("dist.reduce_scatter(x) would go here")
            with torch.autocast("cuda"):
                loss = model(torch.zeros(1)).sum()
            loss.backward()
            optimizer.step()
        torch.save(model.state_dict(), "last.pt")
        """,
}

FRAMEWORK = {
    "kiln/__init__.py": "",
    "kiln/comm.py": "from torch.distributed import *\n",
    "kiln/layout.py": """
        from dataclasses import dataclass

        from kiln import comm


        @dataclass
        class LayoutConfig:
            tp_size: int = 1
            context_parallel_size: int = 1


        def make_groups(ranks):
            tp_group = comm.new_group(ranks)
            return tp_group
        """,
    "kiln/tensor_parallel.py": """
        import torch

        from kiln import comm


        class Summed(torch.autograd.Function):
            @staticmethod
            def forward(ctx, x):
                comm.all_reduce(x, async_op=True).wait()
                return x


        class RowParallelLinear(torch.nn.Linear):
            def forward(self, x):
                return Summed.apply(x)
        """,
    "kiln/planned.py": """
        class ZeroOptimizer:
            '''Will all_gather the parameters.'''

            def step(self):
                raise NotImplementedError("all_gather is not written yet")


        class PipelineSchedule:
            def run(self, micro_batches, forward, backward):
                raise NotImplementedError
        """,
    "kiln/upload.py": "import httpx\n\nhttpx.AsyncClient().send(None)\n",
    "finetune.py": """
        import deepspeed
        from transformers import AutoModelForCausalLM

        if __name__ == "__main__":
            engine, *_ = deepspeed.initialize(model=AutoModelForCausalLM.from_pretrained("x"))
        """,
    "tests/test_comm.py": """
        import torch.distributed as dist


        def test_exchange():
            dist.all_to_all_single(None, None)
        """,
}
