import numpy as np
import pytest
from road_shapes import OVAL, length_of, sampled

from spline_follower import RoadError, load_roads
from spline_follower.io.road_files import load_scene, text_tables

POINTS = (sampled(OVAL, 4) + np.array([950.25, -20.5])).round(4)
SPEEDS = np.linspace(5, 9, len(POINTS)).round(2)


def rows(form, comma=False):
    text = "".join(
        form.format(x=x, y=y, v=v, i=i) + "\n" for i, ((x, y), v) in enumerate(zip(POINTS, SPEEDS, strict=True))
    )
    return text.translate(str.maketrans(".,", ",.")) if comma else text


@pytest.fixture
def load(tmp_path):
    def loaded(text, encoding="utf-8", **options):
        (tmp_path / "road.csv").write_bytes(text.encode(encoding))
        return load_scene(tmp_path / "road.csv", **options)

    return loaded


FORMS = {
    "bare": rows("{x},{y}"),
    "spaced commas": rows("{x}, {y}, 0.5"),
    "trailing delimiter": "x;y;\n" + rows("{x};{y};"),
    "tabs": "X\tY\n" + rows("{x}\t{y}"),
    "aligned": "  x [m]   y [m]\n" + rows("{x:12.4f} {y:12.4f}"),
    "savetxt": "# x y\n" + rows("{x:.18e} {y:.18e}"),
    "commented header": "# 1f3a\r\n# s_m; x_m; y_m; psi_rad\r\n" + rows("{i};{x};{y};0.1"),
    "comment with another delimiter": "# y, x\n" + rows("{y} {x}"),
    "decimal commas": "X (m);Y (m)\n" + rows("{x};{y}", comma=True),
    "bare decimal commas": rows("{x};{y}", comma=True),
    "decimal commas and spaces": rows("{x} {y}", comma=True),
    "decimal commas and tabs": rows("{x}\t{y}\t{v}", comma=True),
    "quoted decimal commas": "x,y\n" + rows('"{x}";"{y}"', comma=True).replace(";", ","),
    "thousands": "x,y\n" + rows('"{x:,.4f}",{y}'),
    "thousands and decimal commas": "x;y\n" + rows("{x:,.4f};{y}", comma=True),
    "titles and empty rows": "Test track, 2024,,\n,,\nid,x,y\n,,\n" + rows("{i},{x},{y}\n,,"),
    "title with x and y in it": "The x and y of lap 3\n" + rows("{x} {y}"),
    "title without a header": "Points,78\n\n" + rows("{x},{y}"),
    "separator line": "sep=;\nx;y\n" + rows("{x};{y}"),
    "units row": "x_m,y\nm,m\n" + rows("{x},{y}"),
    "other order": "NORTHING,note,Easting\n" + rows('{y},"a, b",{x}'),
    "stray quote": "x,y,note\n" + rows('{x},{y},"5 wide'),
    "rostopic": "%time,field.pose.orientation.x,field.pose.position.x,field.pose.position.y\n" + rows("{i},0,{x},{y}"),
    "shared prefix": "gyro_x,gyro_y,rear_axle_y [m],rear_axle_x [m]\n" + rows("0.1,0.2,{y},{x}"),
    "unknown titles after a clock": "stamp,tx,ty\n" + rows("{i},{x},{y}"),
    "timestamps": "time,pos_x,pos_y\n" + rows("2024-05-01 10:00:00,{x},{y}"),
    "pandas": ",0,1\n" + rows("{i},{x},{y}"),
    "pandas without index": "0,1\n" + rows("{x},{y}"),
    "labelled": "Generated 78 waypoints.\n" + rows("[{i}] x={x}, y={y}, yaw=3.0"),
    "old Mac": rows("{x},{y}").replace("\n", "\r"),
    "doubled line ends": rows("{x},{y}").replace("\n", "\r\r\n"),
    "repeated header": "x,y\n" + rows("{x},{y}").replace("\n", "\nx,y\n", 1),
    "short first row": rows("{x},{y},0,0,9").replace(",0,9", "", 1),
    "footer": "x,y\n" + rows("{x},{y}") + "End of export\n",
    "unfinished last row": rows("{x},{y},0") + "946.1,-2",
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_ordinary_form_gives_the_same_road(load, form, encoding):
    (road,) = load(FORMS[form], encoding).roads
    assert np.array_equal(road.points, POINTS) and road.speeds is None
    assert road.closed and road.length == pytest.approx(length_of(OVAL), abs=0.01)


@pytest.mark.parametrize(
    ("header", "options", "factor"),
    [
        ("x,y,vx_mps\n", {}, 1),
        ("x,y,Speed (km/h)\n", {}, 1 / 3.6),
        ("x,y,speed\nm,m,mph\n", {}, 0.44704),
        ("x,y,velocity\n", {"speed_unit": "km/h"}, 1 / 3.6),
        ("", {"columns": "x,y,speed"}, 1),
        ("", {"columns": "speed=3", "speed_unit": "km/h"}, 1 / 3.6),
        ("a,b,Pace [km/h]\n", {"columns": "x=A,y=b,speed=pace [km/h]"}, 1 / 3.6),
        ("x,y,mps\n", {}, 1),
        ("x,y,km/h\n", {}, 1 / 3.6),
        ("x,y,gps_speed_knots\n", {}, 1852 / 3600),
        ("x,y,field.twist.twist.linear.x\n", {}, 1),
    ],
)
def test_speeds_are_used_when_their_unit_is_known(load, header, options, factor):
    scene = load(header + rows("{x},{y},{v}"), **options)
    assert scene.roads[0].speeds == pytest.approx(SPEEDS * factor) and not scene.warnings


@pytest.mark.parametrize(
    ("text", "option"),
    [
        (rows("{x},{y},{v}"), "--columns x,y,speed"),
        ("a,b\n" + rows("{x},{y}"), "--columns"),
        (rows('Row{i},"(X={x},Y={y})"'), "--unit cm --left-handed"),
    ],
)
def test_what_is_ambiguous_is_left_unused_and_reported_with_its_option(load, text, option):
    scene = load(text)
    assert scene.roads[0].speeds is None and scene.roads[0].points.shape[1] == 2
    assert any(option in doubt and doubt in scene.notes for doubt in scene.warnings)


@pytest.mark.parametrize("title", ["velocity", "v", "vx", "Target Speed", "cmd_vel", "vehicleSpeed", "v_ref"])
def test_a_speed_with_no_unit_gets_the_slower_reading(load, title):
    scene = load(f"x,y,{title}\n" + rows("{x},{y},{v}"))
    assert scene.roads[0].speeds == pytest.approx(SPEEDS / 3.6)
    assert "--speed-unit m/s" in scene.warnings[0]


@pytest.mark.parametrize("title", ["angular_velocity", "wind_speed", "speedAccuracy", "level", "ms", "vz", "vel_z"])
def test_other_titles_are_no_speeds(load, title):
    assert load(f"x,y,{title}\n" + rows("{x},{y},{v}")).roads[0].speeds is None


def test_the_components_of_a_velocity_give_its_magnitude(load):
    text = "x,y,vx (m/s),vy (m/s)\n" + rows("{x},{y},-3,4")
    assert load(text).roads[0].speeds == pytest.approx(5)


@pytest.mark.parametrize("stated", [8, 28.8, 17.9])
@pytest.mark.parametrize("tick", [0.5, 500])
def test_a_clock_shows_the_unit_of_the_speeds(load, stated, tick):
    scene = load("time,x,y,speed\n" + "".join(f"{i * tick},{x},{y},{stated}\n" for i, (x, y) in enumerate(POINTS)))
    assert scene.roads[0].speeds == pytest.approx(8, abs=0.01) and not scene.warnings


def test_autoware_files_with_no_header_keep_their_speeds(load):
    text = rows("{x},{y},0.5,0.1,{v}").replace(",5.0\n", "\n", 1)
    assert load(text).roads[0].speeds[1:] == pytest.approx(SPEEDS[1:] / 3.6)


def test_rows_with_no_position_are_skipped(load):
    scene = load("t,x,y,gyro\n" + rows("{i}.1,,,0.2\n{i}.2,NaN,NaN,0.2\n{i}.5,{x},{y},0.1"))
    assert np.array_equal(scene.roads[0].points, POINTS)


def test_an_unreal_export_is_converted(load):
    text = "".join(f"X={x * 100:.2f} Y={y * -100:.2f} Z=50.0\n" for x, y in POINTS)
    assert load(text, unit="cm", left_handed=True).roads[0].points == pytest.approx(np.c_[POINTS, SPEEDS * 0 + 0.5])
    assert load("x_cm,y_cm\n" + rows("{x},{y}")).roads[0].points == pytest.approx(POINTS / 100)


def test_direction_ends_scale_and_speeds_can_be_set(load):
    text = "x,y,v_mps\n" + rows("{x},{y},{v}")
    (road,) = load(text, reverse=True, closed=False, scale=0.25).roads
    assert road.points == pytest.approx(POINTS[::-1] / 4) and road.speeds == pytest.approx(SPEEDS[::-1] / 2)
    assert not road.closed
    assert load(text, ignore_speeds=True).roads[0].speeds is None


def test_the_noise_can_be_stated(load):
    text = "".join(f"{x},{0.02 * (-1) ** x}\n" for x in range(200))
    assert np.abs(load(text).roads[0].y[50:-50]).max() < 0.002
    assert np.abs(load(text, noise=0).roads[0].y[50:-50]).max() == pytest.approx(0.02, abs=0.002)


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("", {}, "holds no points"),
        ("x,y\n", {}, "line 1: no row holds two numbers"),
        ("x,y\n1,2\n", {}, "one point"),
        ("x,y\n0,0\n\n5,oops\n9,0\n12,0\n", {}, "line 4: y is 'oops', which is not a number"),
        ("x,y\n0,0\n5\n9,0\n", {}, "line 3: y is missing"),
        ("x,y\n0,0\n4,0\n9,0\n12,oops\n", {}, "line 5: y is 'oops'"),
        ("x,y\n#DIV/0!,0\n5,0\n9,0\n", {}, "line 2: x is '#DIV/0!'"),
        ("n/a,0,1\n5,0,1\n9,0,1\n", {}, "line 1: x .* is 'n/a'"),
        ("0,0\n5,nan\n9,0\n", {}, "line 2: y is missing"),
        ("# out and back\n0,0\n10,0\n0,0\n", {"reverse": True}, "line 3: .*doubles back at station 10.0 m"),
        ("x,y\n0,5,0,5\n5,5,1,5\n", {}, "line 2: .*decimal commas"),
        ("48.1370,11.5750\n48.1371,11.5752\n48.1373,11.5753\n", {}, "--columns lat,lon"),
        ("PK\x03\x04\0\0\0\0\x08\0\0", {}, "save a spreadsheet"),
        ("cycSecs,speed,grade\n0,0,0\n1,2,0\n2,5,0\n", {}, "no two columns hold x and y"),
        ("east,nort\n0,0\n5,0\n", {"columns": "x=east,y=north"}, "no column 'north'; the nearest is 'nort'"),
        ("0,0\n5,0\n", {"columns": "x,why"}, "not 'why'"),
        ("0,0\n5,0\n", {"columns": "x,_"}, "must give x and y"),
        ("0,0\n5,0\n", {"columns": "x,y,speed"}, "no column 3"),
        ("0,0,1\n5,0,1\n", {"speed_unit": "km/h"}, "name it with --columns"),
        ("0,0\n5,0\n", {"topic": "odom"}, "--topic does not apply to a table"),
        ("0,0\n5,0\n", {"origin": "1,2"}, "--origin does not apply"),
    ],
)
def test_a_broken_table_names_the_file_the_line_and_the_cause(load, text, options, cause):
    with pytest.raises(RoadError, match=f"road.csv.*{cause}"):
        load(text, **options)


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"revers": True}, "nearest is 'reverse'"), ({"unit": "yd"}, "m, cm"), ({"scale": 0}, "above 0")],
)
def test_a_bad_option_is_refused(load, options, cause):
    with pytest.raises(ValueError, match=cause):
        load(rows("{x},{y}"), **options)


def test_a_table_past_the_limit_is_refused_before_it_is_parsed(tmp_path, monkeypatch):
    monkeypatch.delattr(text_tables, "find_delimiter")
    (tmp_path / "long.csv").write_text("1,2\n" * 2_100_000)
    with pytest.raises(RoadError, match="more than 2,000,000 rows"):
        load_roads(tmp_path / "long.csv")
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(600_000_000)
    with pytest.raises(RoadError, match="the limit is 500 MB"):
        load_roads(tmp_path / "large.csv")
