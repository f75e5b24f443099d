package io.github.callpipe.internal.workbench;

import io.github.callpipe.internal.shared.Words;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A way in which a run that stands still can go on. The page shows it as a button. */
record Offer(Kind kind, String label) {
    enum Kind {
        /** From where it stands, or from its start. */
        RESUME,
        /** As that, with rejects from now on. */
        REJECT,
        /** All rows, although an earlier run has done some. */
        AGAIN,
        /** Only the rows whose calls no other run has made. */
        REST,
        /** Not this run, but the unfinished one of the same file. The page goes there. */
        RESUME_OTHER;

        static @Nullable Kind of(@Nullable String word) {
            return Stream.of(values())
                    .filter(kind -> kind.word().equals(word))
                    .findFirst()
                    .orElse(null);
        }

        String word() {
            return Words.lower(name()).replace('_', '-');
        }
    }
}
