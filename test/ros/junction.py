"""A Lanelet2 map of one junction: a street along x, from which a second turns off to the left at x = 40."""

import numpy as np

STRAIGHT_LIGHT, LEFT_LIGHT = 901, 902
_TURN = np.linspace(0, np.pi / 2, 12)
# Centre lines as x + iy, and the regulatory element of each.
_LANES = {
    1: (np.array([-10, 40]), None),
    2: (np.array([40, 60]), STRAIGHT_LIGHT),
    3: (np.array([60, 120]), None),
    4: (40 + 12j - 12j * np.exp(1j * _TURN), LEFT_LIGHT),
    5: (np.array([52 + 12j, 52 + 40j]), None),
    6: (np.array([52 + 40j, 52 + 70j]), 903),
}


def write_junction(folder, straight_on_is_tagged=None):
    nodes, parts = {}, []

    def way(places, **tags):
        references = [nodes.setdefault(complex(np.round(place, 3)), len(nodes) + 1000) for place in places]
        listed = "".join(f'<nd ref="{ref}"/>' for ref in references)
        parts.append(f'<way id="{len(parts) + 2000}">{listed}{_tags(**tags)}</way>')
        return len(parts) + 1999

    def relation(number, members, **tags):
        listed = "".join(f'<member type="{kind}" role="{role}" ref="{ref}"/>' for kind, role, ref in members)
        parts.append(f'<relation id="{number}">{listed}{_tags(**tags)}</relation>')

    for number, (centre, rule) in _LANES.items():
        left = 1.75j * (np.exp(1j * _TURN) if len(centre) > 2 else np.exp(1j * np.angle(np.diff(centre))))
        members = [("way", "left", way(centre + left)), ("way", "right", way(centre - left))]
        if rule:
            line = [("way", "ref_line", way(centre[0] + left[0] * np.array([-1, 1])))]
            if rule in (STRAIGHT_LIGHT, LEFT_LIGHT):
                relation(rule, line, type="regulatory_element", subtype="traffic_light")
            else:
                sign = way(centre[0] - left[0] * np.array([1.5, 1.7]), type="traffic_sign", subtype="stop_sign")
                relation(rule, [*line, ("way", "refers", sign)], type="regulatory_element", subtype="traffic_sign")
            members.append(("relation", "regulatory_element", rule))
        turn = {"turn_direction": straight_on_is_tagged} if straight_on_is_tagged and rule == STRAIGHT_LIGHT else {}
        relation(number, members, type="lanelet", subtype="road", speed_limit=30, **turn)
    placed = [f'<node id="{n}" lat="" lon="">{_tags(local_x=p.real, local_y=p.imag)}</node>' for p, n in nodes.items()]
    (folder / "junction.osm").write_text(f"<osm>{''.join(placed + parts)}</osm>")
    return folder / "junction.osm"


def _tags(**tags):
    return "".join(f'<tag k="{key}" v="{value}"/>' for key, value in tags.items())
