"""Binary glTF from plain lists of numbers."""

import json
import struct
from collections.abc import Sequence
from typing import Any

Json = dict[str, Any]

# glTF's number for each `struct` letter, and its name for each width of a row.
COMPONENTS = {"H": 5123, "f": 5126}
TYPES = {1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
VERTEX_BUFFER = 34962

# Values are rounded to this many decimals, so that the last bit of a sine changes no file.
DECIMALS = 7


class Glb:
    def __init__(self) -> None:
        self.json: Json = {
            "asset": {"version": "2.0", "generator": "posemill data/generate"},
            "accessors": [],
            "bufferViews": [],
        }
        self.binary = b""

    def accessor(
        self, rows: Sequence[Sequence[float]], letter: str = "f", of_vertices: bool = False
    ) -> int:
        """Stores `rows`, and returns the index that refers to them."""
        layout = struct.Struct(f"<{len(rows[0])}{letter}")
        # Adding 0 turns -0.0 into 0.0.
        data = b"".join(layout.pack(*(round(x, DECIMALS) + 0 for x in row)) for row in rows)
        view = {"buffer": 0, "byteOffset": len(self.binary), "byteLength": len(data)}
        if of_vertices:
            view["target"] = VERTEX_BUFFER
        self.binary += data
        columns = list(zip(*layout.iter_unpack(data)))
        index = len(self.json["accessors"])
        self.json["bufferViews"].append(view)
        self.json["accessors"].append(
            {
                "bufferView": index,
                "componentType": COMPONENTS[letter],
                "type": TYPES[len(columns)],
                "count": len(rows),
                "min": [min(column) for column in columns],
                "max": [max(column) for column in columns],
            }
        )
        return index

    def to_bytes(self) -> bytes:
        whole = self.json | {"buffers": [{"byteLength": len(self.binary)}]}
        text = json.dumps(whole, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text
        chunks += struct.pack("<I4s", len(self.binary), b"BIN") + self.binary
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks
