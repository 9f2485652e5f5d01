"""The processor time and memory of each command, start-up included, on a small and on a large input."""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from goals import show_at_most
from replay import call
from roads import winding

STREETS, LANES, STREET_LENGTH = 500, 4, 250  # m for the last; that is 500 km of lanes
SMALL, LARGE = 3.0, 15.0  # s that a command may take


def write_table(path: Path, rows: int) -> None:
    np.savetxt(path, winding(rows, 0.1, 0.01), "%.3f", ",", header="x,y")


def write_gpx(path: Path, count: int) -> None:
    fixes = "".join(f'<trkpt lat="{48 + y / 111_200:.8f}" lon="{11 + x / 74_600:.8f}"/>' for x, y in winding(count, 1))
    path.write_text(f'<gpx version="1.1"><trk><trkseg>{fixes}</trkseg></trk></gpx>')


def write_echo(path: Path, count: int) -> None:
    covariance = "  covariance:\n" + "  - 0.0\n" * 36
    message = (
        "header:\n  frame_id: odom\npose:\n  pose:\n    position:\n      x: {:.3f}\n      y: {:.3f}\n" + covariance
    )
    message += "twist:\n  twist:\n    linear:\n      x: 5.0\n" + covariance + "---\n"
    path.write_text("".join(message.format(*point) for point in winding(count, 0.1)))


def write_opendrive(path: Path, streets: int) -> None:
    """Straight streets, one after the other."""
    lanes = "".join(
        f'<lane id="{-n}" type="driving"><link><successor id="{-n}"/></link><width sOffset="0" a="3.5"/></lane>'
        for n in range(1, LANES + 1)
    )
    roads = "".join(
        f'<road id="{n}" length="{STREET_LENGTH}"><link><successor elementId="{n + 1}" contactPoint="start"/></link>'
        f'<planView><geometry s="0" x="{n * STREET_LENGTH}" y="0" hdg="0" length="{STREET_LENGTH}"><line/></geometry>'
        f'</planView><lanes><laneSection s="0"><right>{lanes}</right></laneSection></lanes></road>'
        for n in range(streets)
    )
    path.write_text(f"<OpenDRIVE>{roads}</OpenDRIVE>")


def write_lanelets(path: Path, streets: int) -> None:
    """The same streets, with a node each 10 m."""
    parts, steps = [], STREET_LENGTH // 10

    def tags(**values: object) -> str:
        return "".join(f'<tag k="{key}" v="{value}"/>' for key, value in values.items())

    for line in range(LANES + 1):
        parts += [
            f'<node id="{line}.{n}">{tags(local_x=10 * n, local_y=-3.5 * line)}</node>'
            for n in range(streets * steps + 1)
        ]
        for street in range(streets):
            nodes = "".join(f'<nd ref="{line}.{street * steps + n}"/>' for n in range(steps + 1))
            parts.append(f'<way id="{line}.{street}">{nodes}{tags(type="line_thin", subtype="dashed")}</way>')
            sides = ("left", line - 1), ("right", line)
            bounds = "".join(f'<member type="way" role="{role}" ref="{way}.{street}"/>' for role, way in sides)
            parts += [f'<relation id="{line}.{street}">{bounds}{tags(type="lanelet")}</relation>'] * (line > 0)
    path.write_text(f"<osm>{''.join(parts)}</osm>")


def main() -> int:
    met = []

    def timed(what: str, most: float, *words: object) -> str:
        cost = call(*words, "--json")
        met.append(show_at_most(f"{words[0]}, {what} ({cost.memory:.0f} MB)", cost.processor, "s", most))
        return cost.output

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table, picture = folder / "road.csv", folder / "road.png"
        write_table(table, 1000)
        timed("100 m", SMALL, "check", table)
        timed("100 m", SMALL, "drive", table, "--record", folder / "bag")
        timed("100 m", SMALL, "replay", folder / "bag", "--compare")
        timed("2 drives of 100 m", SMALL, "sweep", table, "speed.max_speed=5,10")
        write_table(table, 100_000)
        timed("10 km, with a report", LARGE, "drive", table, "--report", folder / "drive.html")
        write_table(table, 1_000_000)
        timed(
            "a million rows, drawn and written",
            LARGE,
            "check",
            table,
            "--plot",
            picture,
            "--write",
            folder / "clean.csv",
        )
        write_gpx(folder / "road.gpx", 100_000)
        timed("100,000 GPX points", LARGE, "check", folder / "road.gpx")
        write_echo(folder / "echo.txt", 30_000)
        timed("30,000 echoed odometry messages", LARGE, "check", folder / "echo.txt")
        for write, path in ((write_opendrive, folder / "map.xodr"), (write_lanelets, folder / "map.osm")):
            for streets, most in ((1, SMALL), (STREETS, LARGE)):
                write(path, streets)
                length = streets * STREET_LENGTH
                what = f"a route across {length * LANES / 1000:.0f} km of lanes in {path.suffix}"
                found = json.loads(timed(what, most, "check", path, "--route", f"0,-1.75;{length},-12.25"))
                assert abs(found["length"] - length) < 2
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
