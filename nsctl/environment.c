#include "nsctl/environment.h"

#include "common/bytes.h"

#include <unistd.h>

/* Each is the start of NAME=value. */
static const char *const session_variables[] = {
    "_=",
    "COLORTERM=",
    "COLUMNS=",
    "DBUS_SESSION_BUS_ADDRESS=",
    "DESKTOP_SESSION=",
    "DISPLAY=",
    "GNOME_",
    "GPG_AGENT_INFO=",
    "GPG_TTY=",
    "HOSTNAME=",
    "INVOCATION_ID=",
    "JOURNAL_STREAM=",
    "KDE_",
    "KONSOLE_",
    "KRB5CCNAME=",
    "LINES=",
    "LISTEN_FDS=",
    "LISTEN_PID=",
    "NOTIFY_SOCKET=",
    "OLDPWD=",
    "SESSION_MANAGER=",
    "SHLVL=",
    "SSH_AGENT_PID=",
    "SSH_AUTH_SOCK=",
    "SSH_CLIENT=",
    "SSH_CONNECTION=",
    "SSH_TTY=",
    "STY=",
    "SYSTEMD_EXEC_PID=",
    "TERM=",
    "TERM_PROGRAM",
    "TMUX=",
    "TMUX_PANE=",
    "VTE_VERSION=",
    "WAYLAND_DISPLAY=",
    "WINDOW=",
    "WINDOWID=",
    "XAUTHORITY=",
    "XDG_CURRENT_DESKTOP=",
    "XDG_RUNTIME_DIR=",
    "XDG_SEAT",
    "XDG_SESSION_",
    "XDG_VTNR=",
};

static bool is_of_session(const char *variable)
{
    for (size_t i = 0; i < G_N_ELEMENTS(session_variables); i++)
        if (g_str_has_prefix(variable, session_variables[i]))
            return true;
    return false;
}

void ns_environment_capture(GString *variables)
{
    for (char **variable = environ; *variable; variable++)
        if (!is_of_session(*variable))
            ns_texts_add(variables, *variable);
}
