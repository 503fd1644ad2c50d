"""Mermaid diagrams as SVG images. In an `<img>`, an SVG can run no script and load nothing."""

import json
import re
from functools import lru_cache
from urllib.parse import quote

import mmdr

_LONGEST_SOURCE = 20_000  # Far more than a readable diagram needs.
_THEME = {
    "theme": "base",
    "look": "classic",
    "themeVariables": {
        "fontFamily": "Arial, Helvetica, sans-serif",
        "fontSize": "14px",
        "primaryColor": "#e1f0ec",
        "primaryBorderColor": "#1f5f5b",
        "primaryTextColor": "#1f2426",
        "lineColor": "#5f666a",
        "edgeLabelBackground": "#ffffff",
        "clusterBkg": "#f1efea",
        "clusterBorder": "#e0ddd5",
    },
    "themeCSS": ".edgeLabel rect { opacity: 1; fill: #ffffff; }",
    # Without the second row of actors, mmdr cuts off a last message that an actor sends to itself.
    "sequence": {"mirrorActors": True, "height": 40},
}
_SIZE = re.compile(r'viewBox="\S+ \S+ (?P<width>[\d.]+) (?P<height>[\d.]+)"')


@lru_cache(64)  # An answer that streams is rendered again as it grows.
def diagram(source: str) -> dict[str, object]:
    """The `image` as a data URL with its `width` and `height`, or else the `problem`."""
    if len(source) > _LONGEST_SOURCE:
        return {"problem": "it is too large"}
    try:
        svg = mmdr.render(f"{source}\n%%{{init: {json.dumps(_THEME)}}}%%\n").svg()
    except ValueError as error:
        return {"problem": str(error)}
    size = _SIZE.search(svg)
    return {"image": f"data:image/svg+xml,{quote(svg)}", **(size.groupdict() if size else {})}
