package io.github.callpipe.internal.message;

import java.util.regex.Pattern;

/** Masks or removes the passwords in URLs, wherever the URLs appear in a text. */
public final class Secrets {
    /** Finds the password in a URL such as {@code postgresql://app:secret@host/db}. */
    private static final Pattern PASSWORD_BEFORE_HOST = Pattern.compile(
            "(://[^\\s:/;?]*):(?!\\d+[/?][^\\s@]*=|\\d+;[^\\s@]*=(?!\\S*@[\\w.\\[\\]-]+[:/]))[^\\n]*@(?=[^\\s@]*(?:\\s|$))");

    /** In a malformed address, anything between the first word and the last @ may be a password. */
    private static final Pattern PASSWORD_WITHOUT_SCHEME =
            Pattern.compile("(?s)^(?!jdbc:|[\\w+:-]+://)(/*[^:/\\s]*)[:/].*@");

    private static final Pattern PASSWORD_PROPERTY = Pattern.compile(
            "(?i)((?:^|[?&;: ])[\\w.]*(?:password|pwd|secret|token)\\w*=)"
                    // After ? or &, only & ends a value. Elsewhere a semicolon does, if another option follows.
                    + "(?:'[^']*'|\\{(?:[^}]|}})*+}|(?<=[?&][\\w.]{1,60}=)[^&\\s]*|(?:[^&;\\s]|;(?![\\w. ]+=|\\s|$))*+)");
    /** Finds the password in a URL such as {@code jdbc:oracle:thin:app/secret@host}. */
    private static final Pattern PASSWORD_AFTER_SLASH = Pattern.compile("(jdbc:\\w+:\\w+:[^\\s/:@]+)/(?!@/)\\S+@");

    private Secrets() {}

    public static String hide(String text) {
        return replace(text, "$1:***@", "$1***", "$1/***@");
    }

    /** Masks the password in text that consists of a single address, which may lack its scheme. */
    public static String hideInAddress(String address) {
        return hide(PASSWORD_WITHOUT_SCHEME.matcher(address.strip()).replaceFirst("$1:***@"));
    }

    /** Works like {@link #remove}, for an address that may lack its scheme. */
    public static String removeFromAddress(String address) {
        return remove(PASSWORD_WITHOUT_SCHEME.matcher(address.strip()).replaceFirst("$1@"));
    }

    /** Returns the URL as it would be written if the password were supplied separately. */
    public static String remove(String url) {
        return replace(url, "$1@", "", "$1/@").replaceFirst("^([^?&]*)&", "$1?");
    }

    private static String replace(String text, String beforeHost, String property, String afterSlash) {
        String hidden = PASSWORD_BEFORE_HOST.matcher(text).replaceAll(beforeHost);
        return PASSWORD_AFTER_SLASH
                .matcher(PASSWORD_PROPERTY.matcher(hidden).replaceAll(property))
                .replaceAll(afterSlash);
    }
}
