package io.github.callpipe.internal.jobfile;

import io.github.callpipe.internal.jobfile.settings.JobKey;
import io.github.callpipe.internal.jobfile.settings.JobSettings;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.NoteListener;
import io.github.callpipe.internal.message.Words;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.UserPrincipal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Finds the jars of additional JDBC drivers: the jars named in the settings, and the jars in drivers/ under the working
 * folder and the installation folder.
 */
record DriverJars(NoteListener notes) {
    private static final String FOLDER = "drivers";
    private static final Set<PosixFilePermission> OTHERS_WRITE =
            Set.of(PosixFilePermission.GROUP_WRITE, PosixFilePermission.OTHERS_WRITE);

    List<Path> find(JobSettings settings) {
        List<Path> jars = new ArrayList<>(settings.list(JobKey.DRIVER_JAR).stream()
                .map(JobSettings::toPath)
                .toList());
        String home = System.getProperty("callpipe.home", "");
        try {
            List<Path> installed = home.isEmpty() ? List.of() : jarsIn(Path.of(home, FOLDER));
            List<Path> local = new ArrayList<>(jarsIn(Path.of(FOLDER)));
            local.removeIf(jar -> installed.contains(jar.toAbsolutePath()));
            for (Path jar : local) {
                if (isTrusted(Path.of(FOLDER)) && isTrusted(jar)) {
                    jars.add(jar);
                } else {
                    notes.accept("Not loading " + jar
                            + ", because another user owns it or its folder, or may write one of them. "
                            + JobKey.DRIVER_JAR.flag() + " loads it all the same.");
                }
            }
            jars.addAll(installed);
        } catch (IOException e) {
            throw JobErrors.refused("Cannot list the drivers: " + Words.messageOf(e) + ".");
        }
        return jars;
    }

    private static List<Path> jarsIn(Path folder) throws IOException {
        if (!Files.isDirectory(folder)) {
            return List.of();
        }
        try (Stream<Path> files = Files.list(folder)) {
            return files.filter(file -> Words.lower(file.toString()).endsWith(".jar"))
                    .sorted()
                    .toList();
        }
    }

    /**
     * Returns whether a path is safe from other users, which matters because a jar's code can see the user's passwords.
     * Without POSIX permissions, only the owner can be checked.
     */
    private static boolean isTrusted(Path path) throws IOException {
        UserPrincipal owner = Files.getOwner(path);
        return (owner.getName().equals("root") || owner.equals(currentUser()))
                && (Files.getFileAttributeView(path, PosixFileAttributeView.class) == null
                        || Collections.disjoint(
                                Files.readAttributes(path, PosixFileAttributes.class)
                                        .permissions(),
                                OTHERS_WRITE));
    }

    /**
     * Finds the current user as the owner of a new temporary file, because a user in a container may have no name to
     * look up.
     */
    private static UserPrincipal currentUser() throws IOException {
        Path own = Files.createTempFile("callpipe-", null);
        try {
            return Files.getOwner(own);
        } finally {
            Files.delete(own);
        }
    }
}
