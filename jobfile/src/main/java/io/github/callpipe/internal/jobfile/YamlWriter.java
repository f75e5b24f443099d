package io.github.callpipe.internal.jobfile;

import io.github.callpipe.internal.value.ValueText;
import java.time.temporal.Temporal;
import java.util.Map;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.snakeyaml.engine.v2.api.Dump;
import org.snakeyaml.engine.v2.api.DumpSettings;
import org.snakeyaml.engine.v2.common.FlowStyle;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.Tag;
import org.snakeyaml.engine.v2.representer.StandardRepresenter;
import org.snakeyaml.engine.v2.schema.CoreSchema;

/** Writes YAML as a person would: without tags or anchors, and with quotes around text that looks like something else. */
final class YamlWriter extends StandardRepresenter {
    private static final int MAX_FLOW_WIDTH = 80;
    private static final DumpSettings STYLE = DumpSettings.builder()
            .setSchema(new CoreSchema())
            .setDefaultFlowStyle(FlowStyle.BLOCK)
            .setDereferenceAliases(true)
            .setSplitLines(false)
            .setIndicatorIndent(2)
            .setIndentWithIndicator(true)
            .build();

    private YamlWriter() {
        super(STYLE);
        parentClassRepresenters.put(Number.class, number -> {
            String text = ValueText.of(number);
            return representScalar(text.matches("-?\\d+") ? Tag.INT : Tag.FLOAT, text);
        });
        parentClassRepresenters.put(Temporal.class, time -> representScalar(Tag.STR, ValueText.of(time)));
    }

    @Override
    protected Node representSequence(Tag tag, Iterable<?> items, FlowStyle style) {
        return super.representSequence(tag, items, styleOf(StreamSupport.stream(items.spliterator(), false)));
    }

    @Override
    protected Node representMapping(Tag tag, Map<?, ?> members, FlowStyle style) {
        boolean isStep = StepReader.KINDS.stream().anyMatch(members::containsKey);
        return super.representMapping(
                tag,
                members,
                isStep ? style : styleOf(Stream.concat(members.keySet().stream(), members.values().stream())));
    }

    /** Chooses flow style, on one line, for a few short scalars, and block style otherwise. */
    private static FlowStyle styleOf(Stream<?> parts) {
        long width = parts.mapToLong(part -> part instanceof Map
                                || part instanceof Iterable
                                || String.valueOf(part).matches("(?s).*[\\n{].*")
                        ? MAX_FLOW_WIDTH
                        : String.valueOf(part).length() + 2)
                .sum();
        return width < MAX_FLOW_WIDTH ? FlowStyle.FLOW : FlowStyle.BLOCK;
    }

    static String of(Map<?, ?> data) {
        return new Dump(STYLE, new YamlWriter()).dumpToString(data);
    }
}
