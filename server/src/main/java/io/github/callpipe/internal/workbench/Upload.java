package io.github.callpipe.internal.workbench;

import io.github.callpipe.CallpipeException;
import io.github.callpipe.internal.config.FileInput;
import io.github.callpipe.internal.config.Settings;
import io.github.callpipe.internal.server.Body;
import io.github.callpipe.internal.shared.Notes;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.SourceFile;
import io.github.callpipe.internal.shared.Text;

/** @param name the file's own, on the user's machine */
record Upload(String name, Body body) {
    SourceFile rows(Settings settings, Notes notes) {
        return body.rows(FileInput.reading(settings, name), name, notes);
    }

    CallpipeException unreadable(Exception cause) {
        return Problem.refused("Cannot read " + name + ": ", Text.cause(cause), ".");
    }
}
