"""A Gazebo world from any road file and the shipped field and car."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, fromstring, indent
from xml.sax.saxutils import escape

from ...io.road_files import Scene
from ...sim.traffic import ScriptedActor, scripted_actors
from ...values.tracks import STOP_LINE_TAGS, Signal
from .gazebo_models import cycle_name
from .gazebo_scenery import write_scenery

CAR_SPACING = 12.0  # m between the cars at the start
CAR_SIZE = 4.5, 1.8  # m, of worlds/car.sdf
CAR_WHEELBASE = 2.7  # m
CAR_CENTRE = 1.35  # m ahead of its origin
BUMP_HEIGHT = 0.07  # m
PAINTS = "0.05 0.3 0.85", "0.1 0.65 0.6", "0.55 0.2 0.75"
LAMPS = "0.85 0.05 0.05", "0.95 0.65 0.05", "0.05 0.7 0.2"
TRAFFIC_PAINTS = "0.95 0.4 0.05", "0.85 0.85 0.88", "0.75 0.08 0.1"


def named_actors(scene: Scene) -> dict[str, ScriptedActor]:
    """The scene's actors by their models' names: the tag, and a number that counts the actors of that tag."""
    actors, counts = {}, Counter[str]()
    for actor in scripted_actors(scene.roads, scene.actors):
        word = re.sub(r"\W|^(?=\d)", "_", actor.spec.tag, flags=re.ASCII)
        counts[word] += 1
        actors[f"{word}_{counts[word]}"] = actor
    return actors


def moving_actors(scene: Scene) -> dict[str, ScriptedActor]:
    return {name: actor for name, actor in named_actors(scene).items() if _is_moving(actor)}


def _is_moving(actor: ScriptedActor) -> bool:
    return bool(actor.spec.speed or actor.spec.script)


def write_world(scene: Scene, cars: Sequence[str], worlds: Path, folder: Path) -> Path:
    """Write `world.sdf` and its meshes. `worlds` holds the field and the car. The first car starts in front."""
    document, car = fromstring((worlds / "field.sdf").read_text()), (worlds / "car.sdf").read_text()
    world = document[0]
    shown = "".join(
        _visual(path.stem, "0 0 0 0 0 0", f"<mesh><uri>{escape(str(path.resolve()))}</uri></mesh>", colour)
        for path, colour in write_scenery(scene.roads, folder).items()
    )
    world.append(fromstring(f'<model name="scenery"><static>true</static><link name="all">{shown}</link></model>'))
    road = next((road for road in scene.roads if road.use_for_autopilot), scene.roads[0])
    for index, name in enumerate(cars):
        model = fromstring(re.sub(r"\bego\b", name, car))[0]
        x, y, heading, _ = road.pose((len(cars) - 1 - index) * CAR_SPACING)
        model.insert(0, fromstring(f"<pose>{x} {y} 0 0 0 {road.facing(heading)}</pose>"))
        world.append(_painted(model, PAINTS[index % len(PAINTS)]))
    for index, (name, actor) in enumerate(named_actors(scene).items()):
        model = _actor_model(name, actor, fromstring(car)[0])
        world.append(_painted(model, TRAFFIC_PAINTS[(index - 1) % len(TRAFFIC_PAINTS)]))
    indent(document)
    ElementTree(document).write(folder / "world.sdf", "utf-8")
    return folder / "world.sdf"


def rename_for_fortress(world: Path) -> None:
    """Before 6.18, Fortress loads its systems only by their old names."""
    world.write_text(
        world.read_text().replace("gz::sim::", "ignition::gazebo::").replace('"gz-sim-', '"ignition-gazebo-')
    )


def _actor_model(name: str, actor: ScriptedActor, car: Element) -> Element:
    box, moving = actor.box, _is_moving(actor)
    if signal := STOP_LINE_TAGS.get(box.tag.casefold()):
        link = _stop_line(box.length, box.width, signal is Signal.SIGN)
    elif box.tag.casefold() == "speedbump":
        link = _bump(box.length, box.width)
    else:
        link = _solid(box.length, box.width)
        if (box.length, box.width) == CAR_SIZE:
            link.remove(link.findall("visual")[0])
            link.extend(_looks(car))
    frame = f"{name}/{box.length:g}x{box.width:g}" + (f"/{cycle_name(actor.spec.cycle)}" if actor.spec.cycle else "")
    model = fromstring(
        f"""<model name="{name}">
          <pose>{box.x} {box.y} 0 0 0 {box.yaw}</pose>
          <static>{str(not moving).lower()}</static>
          <plugin filename="gz-sim-odometry-publisher-system" name="gz::sim::systems::OdometryPublisher">
            <odom_topic>/models</odom_topic>
            <odom_frame>map</odom_frame>
            <robot_base_frame>{frame}</robot_base_frame>
            <odom_publish_frequency>{20 if moving else 5}</odom_publish_frequency>
          </plugin>
        </model>"""
    )
    model.append(link)
    if moving:
        plugin = '<plugin filename="gz-sim-velocity-control-system" name="gz::sim::systems::VelocityControl"/>'
        model.append(fromstring(plugin))
    return model


def _solid(length: float, width: float) -> Element:
    """Its collision floats clear of bumps, so that a scripted vehicle needs no wheels."""
    shape = f"<box><size>{max(length, 0.05)} {max(width, 0.05)} 1.2</size></box>"
    return fromstring(
        f"""<link name="body">
          <gravity>false</gravity>
          <inertial><mass>1500</mass><inertia><ixx>600</ixx><iyy>2500</iyy><izz>2700</izz></inertia></inertial>
          <collision name="body"><pose>0 0 0.8 0 0 0</pose><geometry>{shape}</geometry></collision>
          {_visual("paint", "0 0 0.6 0 0 0", shape, "1 1 1")}
        </link>"""
    )


def _stop_line(length: float, width: float, is_sign: bool) -> Element:
    """Paint, and a post on the right. Nothing of it is solid."""
    side, box = -width / 2 - 0.8, "<box><size>{} {} {}</size></box>".format
    parts = [
        _visual("line", "0 0 0.01 0 0 0", box(length, width, 0.02), "0.95 0.95 0.92"),
        _visual("post", f"0.2 {side} 1.9 0 0 0", box(0.12, 0.12, 3.8), "0.15 0.15 0.15"),
    ]
    disc = f"<cylinder><radius>{0.45 if is_sign else 0.17}</radius><length>0.1</length></cylinder>"
    for row, colour in enumerate(LAMPS[: 1 if is_sign else 3]):
        parts.append(_visual(f"lamp_{row}", f"0.1 {side} {3.6 - 0.4 * row} 0 {math.pi / 2} 0", disc, colour))
    return fromstring(f'<link name="line">{"".join(parts)}</link>')


def _bump(length: float, width: float) -> Element:
    """The top of a buried cylinder, in stripes."""
    radius = (length**2 / 4 + BUMP_HEIGHT**2) / (2 * BUMP_HEIGHT)
    stripes, lying = 2 * round(width) + 1, f"{BUMP_HEIGHT - radius} {math.pi / 2} 0 0"
    arc = [
        (x, math.sqrt(radius**2 - x**2) + BUMP_HEIGHT - radius) for x in (length * (i / 10 - 0.5) for i in range(11))
    ]
    profile = "".join(f"<point>{x:.4f} {z:.4f}</point>" for x, z in arc)
    shown = "".join(
        _visual(
            f"stripe_{index}",
            f"0 {width / 2 - index * width / stripes} 0 {math.pi / 2} 0 0",
            f"<polyline>{profile}<height>{width / stripes}</height></polyline>",
            "0.04 0.04 0.04" if index % 2 else "1 0.8 0.02",
        )
        for index in range(stripes)
    )
    shape = f"<cylinder><radius>{radius}</radius><length>{width}</length></cylinder>"
    collision = f'<collision name="bump"><pose>0 0 {lying}</pose><geometry>{shape}</geometry></collision>'
    return fromstring(f'<link name="bump">{collision}{shown}</link>')


def _looks(car: Element) -> list[Element]:
    """The car's visuals, all in one link at its centre. Each has a pose of its own or takes its link's."""
    visuals = []
    for link in car.iter("link"):
        for visual in link.findall("visual"):
            x, *rest = (visual.findtext("pose") or link.findtext("pose", "")).split()
            visual[:] = [child for child in visual if child.tag != "pose"]
            visual.append(fromstring(f"<pose>{float(x) - CAR_CENTRE} {' '.join(rest)}</pose>"))
            visual.set("name", f"{visual.get('name')}_{link.get('name')}")
            visuals.append(visual)
    return visuals


def _visual(name: str, pose: str, shape: str, colour: str) -> str:
    material = f"<material><ambient>{colour} 1</ambient><diffuse>{colour} 1</diffuse></material>"
    return f'<visual name="{name}"><pose>{pose}</pose><geometry>{shape}</geometry>{material}</visual>'


def _painted(model: Element, colour: str) -> Element:
    for visual in model.iter("visual"):
        if visual.get("name", "").startswith("paint"):
            for shade in visual.findall("material/*"):
                shade.text = f"{colour} 1"
    return model
