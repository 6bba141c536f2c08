/* A qemu 7.2 plugin for one thread. Whenever the guest calls getppid(), it prints the instructions run since
 * the last such call. Debian ships no header for plugins, so the calls used are declared here. */
#include <inttypes.h>
#include <stdio.h>

#define AARCH64_GETPPID 173
#define INLINE_ADD_U64 0

typedef uint64_t plugin_id;
size_t qemu_plugin_tb_n_insns(const void *block);
void qemu_plugin_register_vcpu_tb_exec_inline(void *block, int operation, void *counter, uint64_t amount);
void qemu_plugin_register_vcpu_tb_trans_cb(plugin_id id, void (*callback)(plugin_id, void *));
void qemu_plugin_register_vcpu_syscall_cb(plugin_id id, void (*callback)(plugin_id, unsigned, int64_t));

int qemu_plugin_version = 1;
static uint64_t executed;

static void on_translation(plugin_id id, void *block) {
    (void)id;
    qemu_plugin_register_vcpu_tb_exec_inline(block, INLINE_ADD_U64, &executed, qemu_plugin_tb_n_insns(block));
}

static void on_system_call(plugin_id id, unsigned processor, int64_t number) {
    (void)id, (void)processor;
    if (number != AARCH64_GETPPID) return;
    printf("%" PRIu64 "\n", executed);
    fflush(stdout);
    executed = 0;
}

int qemu_plugin_install(plugin_id id) {
    qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
    qemu_plugin_register_vcpu_syscall_cb(id, on_system_call);
    return 0;
}
