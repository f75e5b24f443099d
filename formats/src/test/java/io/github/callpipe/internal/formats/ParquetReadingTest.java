package io.github.callpipe.internal.formats;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.airlift.compress.lz4.Lz4Compressor;
import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.formats.parquet.ParquetCodecs;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.column.ParquetProperties.WriterVersion;
import org.apache.parquet.compression.CompressionCodecFactory;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.crypto.FileEncryptionProperties;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.NanoTime;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Parquet files as other programs write them. */
class ParquetReadingTest {
    private static final String TEXT = "required binary x (STRING);";
    private static final long DAY_MICROS = 86_400_000_000L;
    private static final int JULIAN_EPOCH = 2_440_588;

    @TempDir
    Path folder;

    private CompressionCodecName codec = CompressionCodecName.UNCOMPRESSED;
    private UnaryOperator<byte[]> packing = page -> page;
    private UnaryOperator<ExampleParquetWriter.Builder> options = writer -> writer;

    private final class Packer implements CompressionCodecFactory, CompressionCodecFactory.BytesInputCompressor {
        @Override
        public BytesInputCompressor getCompressor(CompressionCodecName name) {
            return this;
        }

        @Override
        public BytesInputDecompressor getDecompressor(CompressionCodecName name) {
            throw new UnsupportedOperationException();
        }

        @Override
        public BytesInput compress(BytesInput page) throws IOException {
            return BytesInput.from(packing.apply(page.toInputStream().readAllBytes()));
        }

        @Override
        public CompressionCodecName getCodecName() {
            return codec;
        }

        @Override
        public void release() {}
    }

    private Path write(String column, Consumer<Group> fill) throws IOException {
        Path file = folder.resolve("in.parquet");
        MessageType schema = MessageTypeParser.parseMessageType("message m {" + column + "}");
        try (ParquetWriter<Group> writer = options.apply(ExampleParquetWriter.builder(new LocalOutputFile(file)))
                .withConf(new PlainParquetConfiguration())
                .withWriteMode(ParquetFileWriter.Mode.OVERWRITE)
                .withType(schema)
                .withDictionaryEncoding(false)
                .withCodecFactory(new Packer())
                .withCompressionCodec(codec)
                .build()) {
            Group row = new SimpleGroup(schema);
            fill.accept(row);
            writer.write(row);
        }
        return file;
    }

    private static List<String> read(Path file) throws IOException {
        return ReadRows.of(file, ReadOptions.of(FileFormat.PARQUET), note -> {});
    }

    private String value(String column, Consumer<Group> fill) throws IOException {
        return read(write(column, fill)).get(1);
    }

    private static Binary bytes(String hex) {
        return Binary.fromConstantByteArray(HexFormat.of().parseHex(hex));
    }

    @ParameterizedTest
    @CsvSource({
        "003e,1.5",
        "00c0,-2",
        "0080,-0",
        "ff7b,65504",
        "662e,0.099975586",
        "0100,0.000000059604645",
        "007c,Infinity",
        "00fc,-Infinity",
        "007e,NaN"
    })
    void aHalfIsANumber(String hex, String number) throws IOException {
        assertThat(value("required fixed_len_byte_array(2) x (FLOAT16);", row -> row.add(0, bytes(hex))))
                .isEqualTo(number);
    }

    @Test
    void anIntervalIsADuration() throws IOException {
        assertThat(value(
                        "required fixed_len_byte_array(12) x (INTERVAL);",
                        row -> row.add(0, bytes("0e0000000300000094110000"))))
                .isEqualTo("P14M3DT4.5S");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "0001-01-01T00:00:00Z",
                "9999-12-31T23:59:59.999999Z",
                "-9000-06-01T12:00:00Z",
                "-290000-06-01T12:00:00Z",
                "+280000-06-01T12:00:00Z",
                "+290000-12-30T23:00:00Z",
                "+294247-01-10T04:00:54.775807Z"
            })
    void sparksTimestampsAreReadInAnyYear(String text) throws IOException {
        Instant moment = Instant.parse(text);
        long micros = moment.getEpochSecond() * 1_000_000 + moment.getNano() / 1000;
        // This overflows as Spark's does.
        long julian = micros + JULIAN_EPOCH * DAY_MICROS;
        NanoTime stored = new NanoTime((int) (julian / DAY_MICROS), julian % DAY_MICROS * 1000);
        assertThat(value("required int96 x;", row -> row.add(0, stored))).isEqualTo(text);
    }

    @Test
    void aTwelveByteTimestampKeepsItsNanoseconds() throws IOException {
        int day = JULIAN_EPOCH + (int) ChronoUnit.DAYS.between(Instant.EPOCH, Instant.parse("9999-12-31T00:00:00Z"));
        assertThat(value("required int96 x;", row -> row.add(0, new NanoTime(day, 1))))
                .isEqualTo("9999-12-31T00:00:00.000000001Z");
    }

    @ParameterizedTest
    @EnumSource(names = {"SNAPPY", "GZIP", "ZSTD", "LZ4", "LZ4_RAW"})
    void aPageOfNullsHasNothingToUnpack(CompressionCodecName name) throws IOException {
        codec = name;
        options = writer -> writer.withWriterVersion(WriterVersion.PARQUET_2_0);
        assertThat(value("optional float x;", row -> {})).isEqualTo("∅");
        // This writer marks such a page as not packed, which others do not.
        assertThat(new ParquetCodecs()
                        .getDecompressor(name)
                        .decompress(BytesInput.empty(), 0)
                        .size())
                .isZero();
    }

    private static byte[] block(byte[] plain) {
        Lz4Compressor lz4 = new Lz4Compressor();
        byte[] packed = new byte[lz4.maxCompressedLength(plain.length)];
        return Arrays.copyOf(packed, lz4.compress(plain, 0, plain.length, packed, 0, packed.length));
    }

    private static byte[] frames(byte[] plain, int frameSize, int blockSize) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        for (int frame = 0; frame < plain.length; frame += frameSize) {
            int end = Math.min(plain.length, frame + frameSize);
            out.writeBytes(ByteBuffer.allocate(4).putInt(end - frame).array());
            for (int at = frame; at < end; at += blockSize) {
                byte[] block = block(Arrays.copyOfRange(plain, at, Math.min(end, at + blockSize)));
                out.writeBytes(ByteBuffer.allocate(4).putInt(block.length).array());
                out.writeBytes(block);
            }
        }
        return out.toByteArray();
    }

    @Test
    void theOlderLz4IsReadInEachFraming() throws IOException {
        String text = "lamp, desk and mug; ".repeat(50);
        codec = CompressionCodecName.LZ4;
        for (UnaryOperator<byte[]> framing : List.<UnaryOperator<byte[]>>of(
                ParquetReadingTest::block,
                page -> frames(page, 5000, 5000),
                page -> frames(page, 300, 300),
                page -> frames(page, 700, 200))) {
            packing = framing;
            assertThat(value(TEXT, row -> row.add(0, text))).isEqualTo(text);
        }
    }

    @Test
    void aShortPageIsNotFilledWithZeros() {
        codec = CompressionCodecName.LZ4_RAW;
        packing = page -> block(Arrays.copyOf(page, page.length - 1));
        assertThatThrownBy(() -> value(TEXT, row -> row.add(0, "lamp"))).hasMessageContaining("shorter than it says");
    }

    @Test
    void aChangedPageFailsItsChecksum() throws IOException {
        Path file = write(TEXT, row -> row.add(0, "lamp"));
        String content = Files.readString(file, StandardCharsets.ISO_8859_1);
        Files.writeString(file, content.replace("lamp", "lump"), StandardCharsets.ISO_8859_1);
        assertThatThrownBy(() -> read(file)).hasMessageContaining("checksum");
    }

    @Test
    void olderListsAndMapsKeepTheirShape() throws IOException {
        assertThat(value(
                        "required group x (LIST) { repeated group array (LIST) { repeated int32 array; } }",
                        row -> row.addGroup(0).addGroup(0).append("array", 1).append("array", 2)))
                .isEqualTo("[[1,2]]");
        assertThat(value(
                        "required group x (LIST) { repeated group item { repeated int32 n; } }",
                        row -> row.addGroup(0).addGroup(0).append("n", 1)))
                .isEqualTo("[{\"n\":[1]}]");
        assertThat(value(
                        "required group x (MAP_KEY_VALUE) { repeated group map { required int32 key; optional int32 value; } }",
                        row -> row.addGroup(0).addGroup(0).append("key", 1).append("value", 2)))
                .isEqualTo("{\"1\":2}");
        assertThat(value(
                        "required group x (MAP) { repeated group map (MAP_KEY_VALUE) { required int32 key; } }",
                        row -> row.addGroup(0).addGroup(0).append("key", 1)))
                .isEqualTo("{\"1\":null}");
        assertThat(value(
                        "required group x (MAP) { repeated group map { optional int32 key; optional int32 value; } }",
                        row -> row.addGroup(0).addGroup(0).append("value", 2)))
                .contains("column x", "null key");
    }

    @Test
    void whatIsNotReadIsNamed() {
        assertThatThrownBy(() -> value(
                        "optional group x (VARIANT(1)) { required binary metadata; required binary value; }",
                        row -> {}))
                .isInstanceOf(CallpipeException.class)
                .hasMessageContaining("x is a VARIANT");
        codec = CompressionCodecName.BROTLI;
        assertThatThrownBy(() -> value(TEXT, row -> row.add(0, "lamp")))
                .isInstanceOf(CallpipeException.class)
                .hasMessageContaining("BROTLI");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void encryptionIsNamed(boolean plainFooter) {
        FileEncryptionProperties.Builder encryption =
                FileEncryptionProperties.builder("sixteen byte key".getBytes(StandardCharsets.UTF_8));
        options =
                writer -> writer.withEncryption((plainFooter ? encryption.withPlaintextFooter() : encryption).build());
        assertThatThrownBy(() -> value(TEXT, row -> row.add(0, "lamp")))
                .isInstanceOf(CallpipeException.class)
                .hasMessageContaining("encrypted");
    }
}
