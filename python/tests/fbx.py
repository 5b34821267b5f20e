"""A small ASCII FBX file for tests."""

TICKS = 46_186_158_000


def _array(name, values):
    return f"{name}: *{len(values)} {{\na: {','.join(map(str, values))}\n}}\n"


def write(path, bones, takes, fps, scale=1):
    """A chain of `bones`. `takes` goes from a name to the first bone's turn at each frame."""
    objects, links = [], []

    def add(kind, name, subtype="", body=""):
        objects.append(f'{kind}: {len(objects) + 1}, "{name}", "{subtype}" {{\n{body}}}\n')
        return len(objects)

    def link(child, parent, key=None):
        links.append(
            f'C: "OP",{child},{parent}, "{key}"\n' if key else f'C: "OO",{child},{parent}\n'
        )

    parts = {"Lcl Translation": "0,25,0", "Lcl Scaling": f"{scale},{scale},{scale}"}
    rows = "".join(f'P: "{key}", "{key}", "", "A",{value}\n' for key, value in parts.items())
    chain, place = [0], f"Properties70: {{\n{rows}}}\n"
    for bone in bones:
        chain.append(add("Model", f"Model::{bone}", "LimbNode", place))
        link(chain[-1], chain[-2])
        link(add("NodeAttribute", "NodeAttribute::", "LimbNode"), chain[-1])
    for name, degrees in takes.items():
        keys = {
            "KeyTime": [frame * TICKS // fps for frame in range(len(degrees))],
            "KeyValueFloat": degrees,
            "KeyAttrFlags": [4],
            "KeyAttrDataFloat": [0] * 4,
            "KeyAttrRefCount": [len(degrees)],
        }
        body = "".join(_array(*pair) for pair in keys.items())
        layer = add("AnimationLayer", "AnimLayer::Base")
        group = add("AnimationCurveNode", "AnimCurveNode::")
        link(layer, add("AnimationStack", f"AnimStack::{name}"))
        link(group, layer)
        link(group, chain[1], "Lcl Rotation")
        link(add("AnimationCurve", "AnimCurve::", body=body), group, "d|Y")
    header = "; FBX 7.4.0 project file\nFBXHeaderExtension: {\nFBXVersion: 7400\n}\n"
    path.write_text(
        f"{header}Objects: {{\n{''.join(objects)}}}\nConnections: {{\n{''.join(links)}}}\n"
    )
    return path
