"""A bar chart, as SVG."""

_WIDTH, _ROW, _LEFT, _LONGEST = 640, 28, 140, 430


def bars(title: str, values: dict[str, float]) -> str:
    height = _ROW * (len(values) + 2)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height}">',
        "<style>text { font-family: sans-serif }</style>",
        f'<rect width="{_WIDTH}" height="{height}" fill="white"/>',
        f'<text x="12" y="26" font-size="15" font-weight="bold">{title}</text>',
    ]
    for row, (name, value) in enumerate(values.items(), 2):
        y, length = row * _ROW, max(_LONGEST * value / max(values.values()), 1)
        colour = "#2563eb" if name[0].isupper() else "#9ca3af"
        lines += [
            f'<text x="{_LEFT - 8}" y="{y}" font-size="13" text-anchor="end">{name}</text>',
            f'<rect x="{_LEFT}" y="{y - 14}" width="{length:.1f}" height="18" fill="{colour}"/>',
            f'<text x="{_LEFT + length + 6:.1f}" y="{y}" font-size="13">{value:.1f}</text>',
        ]
    return "\n".join([*lines, "</svg>\n"])
