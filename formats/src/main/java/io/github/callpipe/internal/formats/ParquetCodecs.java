package io.github.callpipe.internal.formats;

import io.airlift.compress.Decompressor;
import io.airlift.compress.lz4.Lz4Decompressor;
import io.airlift.compress.snappy.SnappyCompressor;
import io.airlift.compress.snappy.SnappyDecompressor;
import io.airlift.compress.zstd.ZstdDecompressor;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.zip.GZIPInputStream;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.compression.CompressionCodecFactory;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;

/** Parquet's usual codecs, without Hadoop. Files are written with Snappy. */
final class ParquetCodecs implements CompressionCodecFactory {
    private static final int MOST_PAGE_BYTES = 256 << 20;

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

    @Override
    public BytesInputDecompressor getDecompressor(CompressionCodecName codec) {
        Decompressor block = switch (codec) {
            case SNAPPY -> new SnappyDecompressor();
            case ZSTD -> new ZstdDecompressor();
            case LZ4_RAW -> new Lz4Decompressor();
            case GZIP, UNCOMPRESSED -> null;
            default ->
                throw new IllegalArgumentException(
                        "it is packed with " + codec + ", and Callpipe reads Snappy, Zstandard, gzip and raw LZ4");
        };
        return new BytesInputDecompressor() {
            @Override
            public BytesInput decompress(BytesInput page, int size) throws IOException {
                if (size > MOST_PAGE_BYTES) {
                    throw new IOException("a page is larger than 256 MiB");
                } else if (block == null) {
                    return codec == CompressionCodecName.GZIP
                            ? BytesInput.from(new GZIPInputStream(page.toInputStream()).readNBytes(size))
                            : page;
                }
                byte[] packed = bytes(page);
                byte[] plain = new byte[size];
                block.decompress(packed, 0, packed.length, plain, 0, size);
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
