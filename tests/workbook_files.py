"""Minimal writers of the workbook formats that openpyxl cannot write."""

import io
import struct
import zipfile

END_OF_CHAIN, FREE_SECTOR, FAT_SECTOR = 0xFFFFFFFE, 0xFFFFFFFF, 0xFFFFFFFD


def build_zip(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def format_ods_cell(value, repeat_count=1):
    start = f'<table:table-cell table:number-columns-repeated="{repeat_count}"'
    if value is None:
        return f"{start}/>"
    return f'{start} office:value-type="string"><text:p>{value}</text:p></table:table-cell>'


def format_ods_row(cells, repeat_count=1):
    return f'<table:table-row table:number-rows-repeated="{repeat_count}">{cells}</table:table-row>'


def build_ods_from_xml(*sheets):
    tables = (
        f'<table:table table:name="s{i}">{rows}</table:table>' for i, rows in enumerate(sheets)
    )
    body = f"<office:body><office:spreadsheet>{''.join(tables)}</office:spreadsheet></office:body>"
    members = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest></manifest:manifest>",
        "content.xml": f"<office:document-content>{body}</office:document-content>",
    }
    return build_zip(members)


def build_ods(rows):
    """Return an ODS file. As for XLS and XLSB, `rows[row_index][column_index]` is a number."""
    xml, next_row = "", 0
    for row, values in rows.items():
        if row > next_row:
            xml += format_ods_row(format_ods_cell(None), row - next_row)
        cells, next_column = "", 0
        for column, value in values.items():
            if column > next_column:
                cells += format_ods_cell(None, column - next_column)
            cells, next_column = cells + format_ods_cell(value), column + 1
        xml, next_row = xml + format_ods_row(cells), row + 1
    # LibreOffice pads a formatted sheet to its last row and column.
    return build_ods_from_xml(xml + format_ods_row(format_ods_cell(None, 1024), 2**20 - next_row))


def build_xls(rows):
    def pack_record(record_type, payload=b""):
        return struct.pack("<HH", record_type, len(payload)) + payload

    def pack_bof(stream_type):
        return pack_record(0x809, struct.pack("<HH12x", 0x600, stream_type))

    def pack_globals(sheet_offset):
        sheet = pack_record(0x85, struct.pack("<IHBB", sheet_offset, 0, 1, 0) + b"s")
        return pack_bof(5) + sheet + pack_record(0xA)

    stream = pack_globals(len(pack_globals(0))) + pack_bof(0x10)
    for row, values in rows.items():
        for column, value in values.items():
            stream += pack_record(0x203, struct.pack("<HHHd", row, column, 0, value))
    stream = (stream + pack_record(0xA)).ljust(4096, b"\0")

    def pack_entry(name, entry_type, child, start, size):
        fields = 2 * len(name) + 2, entry_type, FREE_SECTOR, FREE_SECTOR, child, start, size
        return struct.pack("<64sHBx3I36xIQ", name.encode("utf-16-le"), *fields)

    # A compound file: the header, one FAT sector, one directory sector, and eight of the stream.
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack("<16x5H6x", 62, 3, 0xFFFE, 9, 6)
    header += struct.pack("<10I", 0, 1, 1, 0, 4096, END_OF_CHAIN, 0, END_OF_CHAIN, 0, 0)
    fat = struct.pack("<10I", FAT_SECTOR, END_OF_CHAIN, *range(3, 10), END_OF_CHAIN)
    directory = pack_entry("Root Entry", 5, 1, END_OF_CHAIN, 0)
    directory += pack_entry("Workbook", 2, FREE_SECTOR, 2, len(stream))
    sectors = header.ljust(512, b"\xff"), fat.ljust(512, b"\xff"), directory.ljust(512, b"\0")
    return b"".join(sectors) + stream


def build_xlsb(rows):
    def pack_record(record_type, payload=b""):
        prefix = [record_type] if record_type < 128 else [record_type % 128 + 128, record_type >> 7]
        return bytes([*prefix, len(payload)]) + payload

    def pack_text(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    sheet = pack_record(0x81) + pack_record(0x94, bytes(16)) + pack_record(0x91)
    for row, values in rows.items():
        sheet += pack_record(0, struct.pack("<I13x", row))
        for column, value in values.items():
            sheet += pack_record(5, struct.pack("<IId", column, 0, value))
    book = pack_record(0x9C, bytes(8) + pack_text("rId1") + pack_text("s"))
    schemas = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    relationship = '<Relationships><Relationship Id="rId1" Type="{}" Target="{}"/></Relationships>'
    members = {
        "_rels/.rels": relationship.format(f"{schemas}/officeDocument", "xl/workbook.bin"),
        "xl/workbook.bin": book + pack_record(0x90) + pack_record(0x9D) + pack_record(0x84),
        "xl/_rels/workbook.bin.rels": relationship.format(
            f"{schemas}/worksheet", "worksheets/sheet1.bin"
        ),
        "xl/worksheets/sheet1.bin": sheet + pack_record(0x92) + pack_record(0x82),
    }
    return build_zip(members)
