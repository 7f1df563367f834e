from netlist import usage_of


def cell(kind, output, **inputs):
    return {
        "type": kind,
        "connections": {"O": [output]} | {pin: [bit] for pin, bit in inputs.items()},
        "port_directions": {"O": "output"} | dict.fromkeys(inputs, "input"),
    }


def test_levels_pass_carries_and_addresses_but_not_registers_or_stored_data():
    cells = [
        cell("LUT2", 1, I0=0),
        cell("LUT6", 2, I0=1),
        cell("FDRE", 3, D=2),
        cell("LUT2", 4, I0=3),
        cell("CARRY4", 5, S=4),
        cell("RAM32M16", 6, ADDRA=5, DIA=2),
        cell("DSP48E2", 7, A=6),
        cell("LUT3", 8, I0=7),
        cell("RAMB18E2", 9, ADDRARDADDR=8),
    ]
    usage = usage_of({"cells": dict(enumerate(cells))})
    assert usage == {"luts": 12, "ffs": 1, "dsps": 1, "brams": 0.5, "urams": 0, "levels": 3}
