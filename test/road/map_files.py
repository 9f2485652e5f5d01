"""Small OpenDRIVE and Lanelet2 files, written from parts."""

import math

import numpy as np


def attributes(**values):
    return " ".join(f'{name}="{value}"' for name, value in values.items())


def lane(number, inner="", kind="driving", width='a="3.5"', **more):
    shape = f'<width sOffset="0" {width}/>' if width else ""
    return f"<lane {attributes(id=number, type=kind, **more)}>{shape}{inner}</lane>"


def section(*lanes, s=0, **more):
    sides = {"left": [each for each in lanes if 'id="-' not in each[:12]]}
    sides["right"] = [each for each in lanes if each not in sides["left"]]
    inner = "".join(f"<{side}>{''.join(each)}</{side}>" for side, each in sides.items() if each)
    return f"<laneSection {attributes(s=s, **more)}>{inner}</laneSection>"


def link(**ends):
    """Of a lane, as in successor=-1."""
    return "<link>" + "".join(f'<{end} id="{number}"/>' for end, number in ends.items()) + "</link>"


def road(name, length, *sections, at=(0, 0, 0), shape="<line/>", inner="", **more):
    geometry = f"<geometry {attributes(s=0, x=at[0], y=at[1], hdg=at[2], length=length)}>{shape}</geometry>"
    lanes = "".join(sections) or section(lane(1), lane(-1))
    about = attributes(id=name, length=length, **{"junction": -1, **more})
    return f"<road {about}><planView>{geometry}</planView><lanes>{lanes}</lanes>{inner}</road>"


def limit(kmh, s=0):
    return f'<type s="{s}" type="town"><speed max="{kmh}" unit="km/h"/></type>'


def signal(kind, s, orientation="+", inner="", **more):
    about = attributes(**{"id": 7, "type": kind, "s": s, "t": -4, "orientation": orientation} | more)
    return f"<signal {about}>{inner}</signal>"


def opendrive(folder, *parts):
    path = folder / "map.xodr"
    path.write_text(f'<?xml version="1.0" encoding="UTF-8"?>\n<OpenDRIVE><header/>{"".join(parts)}</OpenDRIVE>')
    return path


def fork(folder, west="", turn=""):
    """From the west, 100 m at 50 km/h to a junction; straight on at 70 km/h, or right and south at 30 km/h."""

    def onward(name):
        return f'<link><successor elementType="road" elementId="{name}" contactPoint="start"/></link>'

    one_way = section(lane(-1, link(successor=-1)))
    ways = "".join(
        f'<connection incomingRoad="west" connectingRoad="{name}" contactPoint="start"><laneLink from="-1" to="-1"/>'
        "</connection>"
        for name in ("on", "turn")
    )
    bend = '<arc curvature="-0.1"/>'
    return opendrive(
        folder,
        road("west", 100, inner=limit(50) + west),
        road("on", 20, one_way, at=(100, 0, 0), inner=onward("east"), junction="j"),
        road("turn", 5 * math.pi, one_way, at=(100, 0, 0), shape=bend, inner=onward("south") + turn, junction="j"),
        road("east", 100, at=(120, 0, 0), inner=limit(70)),
        road("south", 100, at=(110, -10, -math.pi / 2), inner=limit(30)),
        f'<junction id="j">{ways}</junction>',
    )


class Lanelets:
    """Ways share a node wherever they share a place."""

    def __init__(self, node=None):
        self._node = node or (lambda x, y: ("", "", {"local_x": x, "local_y": y}))
        self._nodes, self._parts = {}, []

    def _add(self, element, inner, tags):
        number = len(self._parts) + 1
        pairs = "".join(f'<tag k="{key.replace("__", ":")}" v="{value}"/>' for key, value in tags.items())
        self._parts.append(f'<{element} id="{number}">{inner}{pairs}</{element.split()[0]}>')
        return number

    def way(self, *places, **tags):
        for place in places:
            if place not in self._nodes:
                latitude, longitude, held = self._node(*place)
                self._nodes[place] = self._add(f'node lat="{latitude}" lon="{longitude}"', "", held)
        return self._add("way", "".join(f'<nd ref="{self._nodes[place]}"/>' for place in places), tags)

    def relation(self, members, **tags):
        kinds = {role: "relation" if role in ("regulatory_element", "yield") else "way" for role, _ in members}
        inner = "".join(f'<member type="{kinds[role]}" role="{role}" ref="{number}"/>' for role, number in members)
        return self._add("relation", inner, tags)

    def rule(self, subtype, *members, **tags):
        return self.relation(members, type="regulatory_element", subtype=subtype, **tags)

    def lanelet(self, left, right, *rules, **tags):
        members = [("left", left), ("right", right), *(("regulatory_element", each) for each in rules)]
        return self.relation(members, **{"type": "lanelet", "subtype": "road"} | tags)

    def street(self, start, end, *rules, **tags):
        """3 m wide, along the x axis."""
        left, right = self.way((start, 1.5), (end, 1.5)), self.way((start, -1.5), (end, -1.5))
        return self.lanelet(left, right, *rules, **tags)

    def write(self, folder):
        (path := folder / "map.osm").write_text(f"<osm>{''.join(self._parts)}</osm>")
        return path


def kmh_at(road, *stations):
    return np.round(road.speed_limits[road.rows(np.array(stations, float))] * 3.6, 1).tolist()
