"""Changes a GGUF file, with the `gguf` package."""

import gguf

TYPES = gguf.GGMLQuantizationType


def rewrite_gguf(
    source, target, convert=lambda name, values: (values, TYPES.F32), keys=(), tensors=(), **numbers
):
    """`numbers` replace keys, named without their first word. `keys` and `tensors` are added."""
    reader = gguf.GGUFReader(source)
    writer = gguf.GGUFWriter(target, reader.fields["general.architecture"].contents())
    for key, field in reader.fields.items():
        if not key.startswith("GGUF.") and key != "general.architecture":
            value = numbers.get(key.split(".", 1)[1], field.contents())
            writer.add_key_value(key, value, field.types[0], sub_type=field.types[-1])
    for key, value in dict(keys).items():
        writer.add_key_value(key, value, gguf.GGUFValueType.get_type(value))
    for tensor in reader.tensors:
        data, kind = convert(tensor.name, gguf.dequantize(tensor.data, tensor.tensor_type))
        writer.add_tensor(tensor.name, data, raw_dtype=kind)
    for name, values in dict(tensors).items():
        writer.add_tensor(name, values)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return target
