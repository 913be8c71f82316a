"""TDMS files read as npTDMS reads them."""

from pathlib import Path

import numpy as np
import pytest
from made_files import DAQMX, INTERLEAVED, NEW_LIST, TDMS_TYPES, Tdms, scales
from nptdms import ChannelObject, GroupObject, RootObject, TdmsFile, TdmsWriter

A, B, C = (f"/'run'/'{name}'" for name in "abc")


def save(*segments):
    Path("a.tdms").write_bytes(b"".join(segments))


def write(*segments, name="a.tdms"):
    with TdmsWriter(name) as writer:
        for objects in segments:
            writer.write_segment(objects)


def channel(name, values, group="run", **properties):
    return ChannelObject(group, name, np.ascontiguousarray(values), properties)


def frames():
    columns = [each[:] for each in TdmsFile.read("a.tdms")["run"].channels()]
    return np.stack([each[: min(map(len, columns))] for each in columns], 1)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("layout", [0, INTERLEAVED])
def test_each_type_in_either_order_and_layout(reads_as, noise, order, layout):
    make = Tdms(order)
    for dtype in TDMS_TYPES:
        values = noise(dtype, 3, 10, 2) // 2 if dtype == "u8" else noise(dtype, 3, 10, 2)
        stored = values if layout else values.swapaxes(1, 2)
        objects = [(A, make.index(dtype, 10)), (B, make.index(dtype, 10))]
        save(
            make.segment(objects, stored[:2], flags=layout),
            make.segment(None, stored[2], flags=layout),
        )
        expected = values.reshape(-1, 2)
        if dtype[0] != "c":  # npTDMS does not read those interleaved
            np.testing.assert_array_equal(frames(), expected)
        reads_as(expected.astype("i8") if dtype == "u8" else expected, "a.tdms")


def test_metadata_says_only_what_has_changed(reads_as, noise):
    make = Tdms()
    save(
        make.segment([(A, make.index("i4", 3)), (B, make.index("i4", 3))], noise("i4", 12)),
        make.segment([(A, make.same, {"status": "error"})], noise("i4", 6), flags=0),
        make.segment([(C, make.index("i4", 5))], noise("i4", 11), flags=0),
        make.segment([(B, make.index("i4", 8))], noise("i4", 16), flags=0),
        make.segment([(C, make.same), (A, make.same)], noise("i4", 8)),
        make.segment([(C, make.none), (A, make.index("i4", 2))], noise("i4", 2), flags=0),
        make.segment([(C, make.same), (A, make.none)], noise("i4", 5), flags=0),
    )
    reads_as(frames(), "a.tdms")
    assert frames().shape == (20, 3)


@pytest.mark.parametrize("layout", ["rows", "runs", "apart"])
def test_more_than_fits_in_memory(reads_as, noise, layout):
    make, values = Tdms(), noise("f4", 400_000, 3)
    objects = [(path, make.index("f4", len(values))) for path in (A, B, C)]
    if layout == "apart":
        save(
            *(make.segment([each], column) for each, column in zip(objects, values.T, strict=True))
        )
    else:
        save(
            make.segment(
                objects,
                values if layout == "rows" else values.T,
                flags=INTERLEAVED * (layout == "rows"),
            )
        )
    reads_as(values, "a.tdms")
    reads_as(values[:, [2, 0]], "a.tdms", "--columns", "c,1", "--memory", "4M")
    reads_as(values.T, "a.tdms", "--transpose")
    reads_as(values.reshape(-1, 1000, 3).swapaxes(1, 2), "a.tdms", "--samples", "1000")


def test_channels_of_several_types(reads_as, noise, fails):
    dates = np.arange(5).astype("M8[s]").astype("M8[us]")
    numbers = [
        channel("a", noise("i2", 5)),
        channel("b", noise("f4", 5)),
        channel("c", np.arange(5) > 2),
    ]
    objects = [ChannelObject("run", "note", ["a", "bc"]), *numbers, channel("at", dates)]
    write(objects, objects)
    expected = np.tile(np.stack([each.data.astype("f8") for each in numbers], 1), (2, 1))
    assert 'left out "note", "at"' in reads_as(expected, "a.tdms")
    reads_as(expected[:, 2:].astype("u1"), "a.tdms", "--columns", "c")
    fails(2, ['"note" holds no numbers'], "sum", "a.tdms", "--columns", "note")
    fails(2, ['2 "a"'], "sum", "a.tdms", "--columns", "d")


def test_a_group_is_chosen_as_a_dataset_is(reads_as, noise, fails, command):
    values = noise("f8", 9, 2)
    first = [
        channel("a", values[:, 0]),
        channel("b", values[:, 1]),
        channel("gain", [2.0], "setup"),
    ]
    write(first)
    assert "read the group run" in reads_as(values, "a.tdms")
    write([*first, channel("a", values[:, 1], "Dr. T's"), channel("b", values[:, 0], "Dr. T's")])
    fails(2, ["--dataset", "Dr. T's  f64 9 x 2"], "sum", "a.tdms")
    reads_as(values[:, ::-1], "a.tdms", "--dataset", "Dr. T's")
    assert "run  f64 9 x 2" in command("info", "a.tdms").stdout


def test_channels_that_make_no_frames(reads_as, fails):
    write([channel("a", np.ones(4)), channel("b", np.ones(6))])
    fails(1, ['"a" has 4', '"b" has 6', "--columns"], "sum", "a.tdms")
    reads_as(np.ones((6, 1)), "a.tdms", "--columns", "b")
    write([channel("a", np.ones(4), wf_increment=1.0), channel("b", np.ones(4), wf_increment=2.0)])
    fails(1, ["another rate", "--columns"], "sum", "a.tdms")
    write([channel("a", np.array([1, 2**63], "u8"))])
    fails(1, [str(2**63)], "sum", "a.tdms")


LEADS = {"Lead_Wire_Resistance": 0.4, "Input_Source": 2**32 - 1}
RTD = LEADS | {"A": 3.9083e-3, "B": -5.775e-7, "C": -4.183e-12, "Current_Excitation": 0.005}
THERMISTOR = LEADS | {"A": 1.3e-3, "B": 2.3e-4, "C": 1e-7, "R1_Reference_Resistance": 5e3}
THERMISTOR |= {"Temperature_Offset": 273.15, "Excitation_Value": 2.5}
STRAIN = LEADS | {"Poisson_Ratio": 0.3, "Gage_Resistance": 350.0, "Initial_Bridge_Voltage": 0.01}
STRAIN |= {
    "Gage_Factor": 2.1,
    "Bridge_Shunt_Calibration_Gain_Adjustment": 1.1,
    "Voltage_Excitation": 2.5,
}
BRIDGES = [10183, 10184, 10185, 10188, 10189, 10271, 10272]
THERMOCOUPLES = [10047, 10055, 10072, 10073, 10077, 10082, 10085, 10086]
OPERANDS = {"Left_Operand_Input_Source": 0, "Right_Operand_Input_Source": 2**32 - 1}


def linear(slope, intercept):
    return "Linear", {"Slope": float(slope), "Y_Intercept": float(intercept)}


def thermocouple(kind, direction):
    settings = {"Thermocouple_Type": kind, "Scaling_Direction": direction, "Input_Source": 0}
    return [linear(2000, -500) if direction else linear(70000, -20000), ("Thermocouple", settings)]


SCALES = [
    [linear(2, -1)],
    [linear(2, -1), ("Polynomial", {"Coefficients": [1, -2, 3, 4, 5], "Input_Source": 0})],
    [("Table", {"Pre_Scaled_Values": [0.7, 0.5, 0.3], "Scaled_Values": [1, 5, 2]})],
    *([linear(3, 1), (kind, OPERANDS)] for kind in ("Add", "Subtract")),
    [("AdvancedAPI", {})],
    *(
        [("RTD", RTD | {"R0_Nominal_Resistance": 100.0, "Resistance_Configuration": n})]
        for n in (2, 3, 4)
    ),
    [("Thermistor", THERMISTOR | {"Excitation_Type": 10322, "Resistance_Configuration": 3})],
    [
        (
            "Thermistor",
            THERMISTOR
            | {"Excitation_Type": 10134, "Resistance_Configuration": 2, "Excitation_Value": 1e-4},
        )
    ],
    *([("Strain", STRAIN | {"Configuration": bridge})] for bridge in BRIDGES),
    *(thermocouple(kind, direction) for kind in THERMOCOUPLES for direction in (0, 1)),
]


def test_every_kind_of_scale(command):
    make, values = Tdms(), np.linspace(0.2, 1, 300)
    index = make.index("f8", len(values))
    objects = [(f"/'run'/'{i}'", index, scales(*chain)) for i, chain in enumerate(SCALES)]
    save(make.segment(objects, np.tile(values, len(SCALES))))
    command("run", "x", "a.tdms", "-o", "out.npy")
    np.testing.assert_allclose(np.load("out.npy"), frames(), 1e-9, 1e-11)


def test_whose_scales_apply(reads_as, fails):
    codes = np.arange(4, dtype="i2")
    own, done = scales(linear(2, 0)), scales(linear(9, 9)) | {"NI_Scaling_Status": "scaled"}
    write(
        [GroupObject("run", scales(linear(3, 1))), channel("a", codes, **own), channel("b", codes)]
    )
    assert "scaled" in reads_as(frames(), "a.tdms")
    reads_as(np.c_[codes, codes], "a.tdms", "--codes")
    write([channel("a", codes, **done)])
    reads_as(codes[:, None], "a.tdms")
    write([channel("a", codes, **scales(("Bridge", {})))])
    fails(1, ["Bridge", "--codes"], "sum", "a.tdms")
    write([channel("a", codes, **scales(("Linear", linear(1, 0)[1] | {"Input_Source": 0})))])
    fails(1, ["does not follow"], "sum", "a.tdms")


@pytest.mark.parametrize("order", "<>")
def test_daqmx_raw_data(reads_as, noise, order):
    make, widths = Tdms(order), [6, 5]
    gain = scales(("Linear", linear(0.5, 1)[1] | {"Input_Source": 0}), first=1)
    both = scales(("Add", OPERANDS | {"Right_Operand_Input_Source": 1}), first=2)
    objects = [
        (A, make.daqmx(7, [("i4", 0, 2)], widths), gain),
        (B, make.daqmx(7, [("u1", 0, 0), ("i4", 1, 0)], widths), both),
        (C, make.daqmx(7, [("u1", 1, 35)], widths, lines=True), {"NI_Number_Of_Scales": 1}),
    ]
    save(
        make.segment(objects, noise("u1", 3 * 77) // 2, flags=DAQMX | NEW_LIST),
        make.segment(None, noise("u1", 77) // 2, flags=DAQMX),
    )
    reads_as(frames().astype("f8"), "a.tdms")
    stored = TdmsFile.read("a.tdms")["run"]["a"].raw_scaler_data[0]
    reads_as(stored[:, None], "a.tdms", "--columns", "a", "--codes")


@pytest.mark.parametrize("layout", [0, INTERLEAVED])
@pytest.mark.parametrize("length", [None, 2**64 - 1])
def test_a_last_segment_that_is_cut_short(reads_as, noise, layout, length):
    make = Tdms()
    objects = [(A, make.index("i2", 10)), (B, make.index("i2", 10))]
    first = make.segment(objects, noise("i2", 20), flags=layout)
    last = make.segment(objects, noise("i2", 40), flags=layout | NEW_LIST, length=length)
    for kept in [5, 40, len(last) - 67, len(last) - 31, len(last) - 7]:
        save(first, last[:kept])
        assert "warning: it is cut short" in reads_as(frames(), "a.tdms")


def test_a_short_last_chunk_has_a_share_of_each_channel(reads_as, noise):
    make = Tdms()
    save(make.segment([(A, make.index("i2", 10)), (B, make.index("i2", 10))], noise("i2", 28)))
    assert "warning" not in reads_as(frames(), "a.tdms")


def test_damage_is_named(fails, noise):
    make = Tdms()
    first = make.segment([(A, make.index("i2", 2))], noise("i2", 2))
    for rest, cause in [
        (b"x" * 99, "does not begin with TDSm"),
        (make.segment([(A, make.index("f4", 1))], noise("f4", 1)), "changes the type"),
        (make.segment([(B, make.same)], noise("i2", 2)), "earlier index"),
        (make.segment([(A, make.none)], noise("i2", 2)), "no channel"),
        (make.segment([("/'run", make.none)]), "malformed"),
    ]:
        save(first, rest)
        fails(1, [f"byte {len(first)}", cause], "sum", "a.tdms")


def test_waveforms_and_fibres_have_their_axes(command, fails):
    start = np.datetime64("2021-03-04T05:06:07.25")
    for name, late in [("a.tdms", 0), ("b.tdms", 400)]:
        wave = {"wf_increment": 0.004, "wf_start_time": start + late, "unit_string": "V"}
        write([channel("a", np.ones(100), **wave)], name=name)
    said = command("info", "a.tdms").stdout
    assert all(words in said for words in ["steps of 0.004 s", "2021-03-04T05:06:07.25", "in V"])
    fails(1, ["out of order"], "sum", "b.tdms", "a.tdms")
    fails(2, ["records"], "gaussian(1, samples)", "a.tdms")
    fibre = {
        "SamplingFrequency[Hz]": 500.0,
        "SpatialResolution[m]": 2.0,
        "Start Distance (m)": -4.0,
    }
    write([RootObject(fibre), *(channel(str(i), np.ones(3)) for i in range(5))])
    assert (
        "samples from 0 m, in steps of 2 m" in command("info", "a.tdms", "--columns", "3-5").stdout
    )


def test_properties_that_change_between_segments(command, fails):
    def segment(second, step):
        start = np.datetime64("2024-01-01T10:00:00") + second
        return [channel("a", np.zeros(10), wf_increment=step, wf_start_time=start)]

    write(segment(0, 0.1), segment(1, 0.1))
    assert "from 2024-01-01T10:00:00.0" in command("info", "a.tdms").stdout
    write(segment(0, 0.1), segment(1, 0.2))
    fails(2, ["wf_increment changes"], "movmean(1s, records)", "a.tdms")
