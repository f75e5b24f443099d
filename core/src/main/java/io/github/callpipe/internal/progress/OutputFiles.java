package io.github.callpipe.internal.progress;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.io.Sink;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The output files of a checkpoint: where each ends, so that it can be cut back after a crash. */
final class OutputFiles {
    private final Map<Setting, Sink.Resumable> files = new LinkedHashMap<>();

    OutputFiles(Map<Setting, Sink> sinks) {
        sinks.forEach((role, sink) -> {
            if (!(sink instanceof Sink.Resumable file)) {
                throw Problem.refused(
                        Setting.CHECKPOINT,
                        " cannot write each row exactly once to " + sink.name()
                                + ", which cannot be cut back after a crash. Give ",
                        role,
                        " a CSV or JSON Lines file.");
            }
            files.put(role, file);
        });
    }

    boolean hasOutput() {
        return files.containsKey(Setting.OUT);
    }

    /** @param begun whether the files hold rows that count */
    void resume(Map<?, ?> recorded, boolean begun, CheckpointTable table) throws IOException {
        for (Setting role : List.of(Setting.OUT, Setting.REJECTS, Setting.NO_RESULT_OUT)) {
            Sink.Resumable file = files.get(role);
            Map<?, ?> earlier = recorded.get(role.key()) instanceof Map<?, ?> found ? found : Map.of();
            boolean same = file != null && file.identity().equals(earlier.get("file"));
            // Rejects may be added after a failure: no earlier row belongs in them.
            boolean mayDiffer = !begun || (earlier.isEmpty() && (file == null || role == Setting.REJECTS));
            if (!same && !mayDiffer) {
                throw table.mismatch(
                        Text.of("its ", role, " was " + requireNonNullElse(earlier.get("file"), "not given")));
            }
            if (file != null) {
                file.resumeAt(same ? (String) earlier.get("end") : null);
            }
        }
    }

    /** After a run that came to its end there is nothing to cut back, so the files may have been moved away. */
    void append() throws IOException {
        for (Sink.Resumable file : files.values()) {
            file.resumeAtEnd();
        }
    }

    Map<String, Object> ends() throws IOException {
        Map<String, Object> ends = new LinkedHashMap<>();
        for (Map.Entry<Setting, Sink.Resumable> file : files.entrySet()) {
            ends.put(
                    file.getKey().key(),
                    new TreeMap<>(Map.of(
                            "file",
                            file.getValue().identity(),
                            "end",
                            file.getValue().mark())));
        }
        return ends;
    }
}
