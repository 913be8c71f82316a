"""Writes the small files beside it, from which test_readers.c and the fuzzer start."""

import io
import json
import sys
import tarfile
from pathlib import Path

import numpy as np
from scipy.io import savemat

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent))
from made_files import DAQMX, INTERLEAVED, Tdms, lvm, scales, segy  # noqa: E402

GRID = np.arange(12).reshape(4, 3)
A, B = "/'g'/'a'", "/'g'/'b'"


def plain_tdms():
    make, codes = Tdms(), GRID.astype("i2")
    times = {"wf_increment": 0.5, "wf_start_time": np.datetime64("2020-01-01"), "unit_string": "V"}
    both = [(A, make.index("i2", 3), times), (B, make.index("i2", 3))]
    content = make.segment(both, codes) + make.segment(None, codes, flags=INTERLEAVED)
    content += make.segment([(A, make.same)], codes) + make.segment([(B, make.same)], codes)
    return content + make.segment([("/'h'/'c'", make.index("c8", 1))], np.ones(1, "c8"))


def daqmx_tdms():
    make = Tdms(">")
    table = ("Table", {"Pre_Scaled_Values": [2, 1], "Scaled_Values": [5, 6], "Input_Source": 2})
    added = ("Add", {"Left_Operand_Input_Source": 0, "Right_Operand_Input_Source": 1})
    first = (A, make.daqmx(2, [("i2", 0, 0), ("u1", 1, 1)], [4, 2]), scales(added, table, first=2))
    second = (B, make.daqmx(2, [("u1", 0, 17)], [4, 2], lines=True))
    return make.segment([first, second], GRID.astype("i2"), flags=DAQMX | 4, length=2**64 - 1)


def scaled_tdms():
    make = Tdms()
    chain = scales(("Polynomial", {"Coefficients": [1, 2]}), ("Thermocouple", {"Input_Source": 0}))
    linear = scales(("Linear", {"Slope": 2.0, "Y_Intercept": 1.0}))
    objects = [("/'g'", None, linear), (A, make.index("u8", 2), chain), (B, make.index("f4", 2))]
    return make.segment(objects, np.ones(2, "u8"), np.ones(2, "f4"))


def sigmf_archive():
    description = {"global": {"core:datatype": "cu16_le", "core:sample_rate": 8}}
    description["captures"] = [{"core:datetime": "2020-01-01T00:00:00.5Z", "core:header_bytes": 4}]
    members = {"a/a.sigmf-data": bytes(36), "a/a.sigmf-meta": json.dumps(description).encode()}
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w", format=tarfile.USTAR_FORMAT) as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return content.getvalue()[:3072]


for number, content in enumerate([plain_tdms(), daqmx_tdms(), scaled_tdms()]):
    (HERE / f"{number}.tdms").write_bytes(content)
(HERE / "0.sgy").write_bytes(segy(GRID.astype(">u4"), 1, {3501: ("B", 2)}))
(HERE / "0.lvm").write_text(lvm([(0, GRID), (0.004, GRID)], "One"))
(HERE / "0.sigmf").write_bytes(sigmf_archive())
np.savez(HERE / "0.npz", a=np.asfortranarray(GRID, "f2"), b=1)
np.savez_compressed(HERE / "1.npz", a=GRID)
savemat(HERE / "0.mat", {"s": {"a": GRID * 1j, "b": "text"}})
savemat(HERE / "1.mat", {"a": GRID.astype("u2"), "b": 1.0}, do_compression=True)
