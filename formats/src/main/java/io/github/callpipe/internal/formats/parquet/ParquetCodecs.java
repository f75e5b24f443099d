package io.github.callpipe.internal.formats.parquet;

import io.airlift.compress.Decompressor;
import io.airlift.compress.lz4.Lz4Decompressor;
import io.airlift.compress.snappy.SnappyCompressor;
import io.airlift.compress.snappy.SnappyDecompressor;
import io.airlift.compress.zstd.ZstdDecompressor;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.zip.GZIPInputStream;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.compression.CompressionCodecFactory;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.jspecify.annotations.Nullable;

/** Provides Parquet's common compression codecs without Hadoop. Files are written with Snappy. */
public final class ParquetCodecs implements CompressionCodecFactory {
    private static final int MAX_PAGE_BYTES = 256 << 20;

    private interface PageDecompressor {
        /** Returns the number of decompressed bytes. */
        int unpack(byte[] packed, byte[] plain) throws IOException;
    }

    private static byte[] bytes(BytesInput input) throws IOException {
        return input.toInputStream().readAllBytes();
    }

    @Override
    public BytesInputCompressor getCompressor(CompressionCodecName codec) {
        SnappyCompressor snappy = new SnappyCompressor();
        return new BytesInputCompressor() {
            @Override
            public BytesInput compress(BytesInput page) throws IOException {
                byte[] plain = bytes(page);
                byte[] packed = new byte[snappy.maxCompressedLength(plain.length)];
                return BytesInput.from(packed, 0, snappy.compress(plain, 0, plain.length, packed, 0, packed.length));
            }

            @Override
            public CompressionCodecName getCodecName() {
                return CompressionCodecName.SNAPPY;
            }

            @Override
            public void release() {}
        };
    }

    private static @Nullable PageDecompressor unpacker(CompressionCodecName codec) {
        return switch (codec) {
            case UNCOMPRESSED -> null;
            case SNAPPY -> block(new SnappyDecompressor());
            case ZSTD -> block(new ZstdDecompressor());
            case LZ4_RAW -> block(new Lz4Decompressor());
            case LZ4 -> ParquetLz4::unpack;
            case GZIP -> ParquetCodecs::gunzip;
            default ->
                throw new IllegalArgumentException(
                        "it is packed with " + codec + ", and Callpipe reads Snappy, Zstandard, gzip and LZ4");
        };
    }

    private static PageDecompressor block(Decompressor codec) {
        return (packed, plain) -> codec.decompress(packed, 0, packed.length, plain, 0, plain.length);
    }

    private static int gunzip(byte[] packed, byte[] plain) throws IOException {
        try (GZIPInputStream in = new GZIPInputStream(new ByteArrayInputStream(packed))) {
            return in.readNBytes(plain, 0, plain.length);
        }
    }

    @Override
    public BytesInputDecompressor getDecompressor(CompressionCodecName codec) {
        PageDecompressor pageDecompressor = unpacker(codec);
        return new BytesInputDecompressor() {
            @Override
            public BytesInput decompress(BytesInput page, int size) throws IOException {
                if (size > MAX_PAGE_BYTES) {
                    throw new IOException("a page is larger than 256 MiB");
                } else if (pageDecompressor == null) {
                    return page;
                } else if (size == 0) {
                    // A version 2 page that holds only nulls has no values, and writers differ on whether they compress
                    // the empty data.
                    return BytesInput.empty();
                }
                byte[] plain = new byte[size];
                if (pageDecompressor.unpack(bytes(page), plain) != size) {
                    throw new IOException("a page is shorter than it says");
                }
                return BytesInput.from(plain);
            }

            @Override
            public void decompress(ByteBuffer in, int packedSize, ByteBuffer out, int size) throws IOException {
                out.put(bytes(decompress(BytesInput.from(in.slice(in.position(), packedSize)), size)));
            }

            @Override
            public void release() {}
        };
    }

    @Override
    public void release() {}
}
