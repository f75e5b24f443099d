package io.github.callpipe.internal.run;

import io.github.callpipe.internal.spool.Packing;
import io.github.callpipe.internal.step.Input;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/** A running SHA-256 of rows. */
public final class Digest {
    private final MessageDigest sha;
    private final DataOutputStream out;

    Digest() {
        this(sha256());
    }

    private Digest(MessageDigest sha) {
        this.sha = sha;
        this.out = new DataOutputStream(new DigestOutputStream(OutputStream.nullOutputStream(), sha));
    }

    public static MessageDigest sha256() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every Java has SHA-256", e);
        }
    }

    public static String of(String text) {
        return HexFormat.of().formatHex(sha256().digest(text.getBytes(StandardCharsets.UTF_8)));
    }

    void add(Input row) {
        try {
            Packing.write(out, row.raw() == null ? row.values() : new Object[] {row.raw()});
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    Digest copy() {
        try {
            return new Digest((MessageDigest) sha.clone());
        } catch (CloneNotSupportedException e) {
            throw new IllegalStateException("this provider's SHA-256 cannot be copied", e);
        }
    }

    String hex() {
        return HexFormat.of().formatHex(copy().sha.digest());
    }
}
