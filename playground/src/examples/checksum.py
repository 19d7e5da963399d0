def checksum(data):
    """The 32-bit FNV-1a hash of some bytes, and how many are spaces."""
    digest = 0x811C9DC5
    for byte in data:
        digest = ((digest ^ byte) * 0x01000193) & 0xFFFFFFFF
    spaces = 0
    for byte in data:
        spaces += byte == 32
    return digest, spaces
