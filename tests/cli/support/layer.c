// An OpenCL layer for tests. It makes a driver answer as another card does, or misbehave on cue.
//
//   LAYER_TEXT_<hex>, LAYER_UINT_<hex>, LAYER_ULONG_<hex>   the answer to that device or platform query
//   LAYER_TIME_SCALE     multiplies event times; a negative one makes them run backwards
//   LAYER_FIND, LAYER_REPLACE   rewrites each program's source
//   LAYER_ABORT_ON       aborts when a program's source holds this text
//   LAYER_HANG_ON        hangs then
//   LAYER_HANG_OPENING   the first process with this role hangs as it opens the device
//   LAYER_NO_BINARIES    refuses to load any binary
//   LAYER_LOG_BUILDS     adds a line to this file for each build from source: the process's role and the text's length
//   LAYER_MAX_BUFFER     refuses a buffer of more bytes
//   LAYER_ON_KERNEL, LAYER_DO   at the launch of a kernel whose name holds the first: `abort`, `hang`,
//                        `wait` for a file named go, `print` to stdout, `abort_later` in any process but
//                        the first, or return this code from then on
//   LAYER_SPOIL_AFTER    once a file of this name exists, flips a bit in all that is read from the device
//   LAYER_HANG_AT_GROUP  hangs at a launch with groups of this size
//   LAYER_NO_LAUNCHES    aborts at any launch
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const cl_icd_dispatch *next;
static cl_icd_dispatch ours;

static const char *setting(const char *kind, cl_uint query) {
    char name[32];
    snprintf(name, sizeof name, "LAYER_%s_%04X", kind, query);
    return getenv(name);
}

static int reply(const void *data, size_t size, size_t room, void *value, size_t *size_out) {
    if (value) memcpy(value, data, size < room ? size : room);
    if (size_out) *size_out = size;
    return 1;
}

static int answer(cl_uint query, size_t room, void *value, size_t *size_out) {
    const char *text;
    if ((text = setting("TEXT", query))) return reply(text, strlen(text) + 1, room, value, size_out);
    if ((text = setting("UINT", query))) return reply(&(cl_uint){atol(text)}, 4, room, value, size_out);
    if ((text = setting("ULONG", query))) return reply(&(cl_ulong){atoll(text)}, 8, room, value, size_out);
    return 0;
}

static cl_int device_info(cl_device_id device, cl_uint query, size_t room, void *value, size_t *size) {
    return answer(query, room, value, size) ? CL_SUCCESS : next->clGetDeviceInfo(device, query, room, value, size);
}

static cl_int platform_info(cl_platform_id platform, cl_uint query, size_t room, void *value, size_t *size) {
    return answer(query, room, value, size) ? CL_SUCCESS : next->clGetPlatformInfo(platform, query, room, value, size);
}

static cl_int profiling_info(cl_event event, cl_uint query, size_t room, void *value, size_t *size) {
    cl_int status = next->clGetEventProfilingInfo(event, query, room, value, size);
    const char *scale = getenv("LAYER_TIME_SCALE");
    if (status == CL_SUCCESS && scale && value && query == CL_PROFILING_COMMAND_END) {
        cl_ulong start, *end = value;
        next->clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
        *end = start + (cl_long)((*end - start) * atof(scale));
    }
    return status;
}

// Such as internal-worker.
static const char *role(void) {
    static char line[8192];
    int file = open("/proc/self/cmdline", O_RDONLY);
    if (read(file, line, sizeof line - 2) < 0) abort();
    close(file);
    return line + strlen(line) + 1;
}

// True only in the first process that asks.
static int is_first(void) {
    static int answer = -1;
    if (answer < 0) answer = open("first", O_CREAT | O_EXCL, 0600) >= 0;
    return answer;
}

// Says that this process hangs, so that a test need not wait for its deadline.
static void hang(void) {
    char cue[32];
    snprintf(cue, sizeof cue, "hangs-%d", getpid());
    close(creat(cue, 0600));
    for (;;) pause();
}

static cl_context create_context(const cl_context_properties *properties, cl_uint count, const cl_device_id *devices,
                                 void (*notify)(const char *, const void *, size_t, void *), void *data, cl_int *status) {
    const char *hanging = getenv("LAYER_HANG_OPENING");
    if (hanging && !strcmp(hanging, role()) && is_first()) hang();
    return next->clCreateContext(properties, count, devices, notify, data, status);
}

static cl_program load_binary(cl_context context, cl_uint count, const cl_device_id *devices, const size_t *lengths,
                              const unsigned char **binaries, cl_int *statuses, cl_int *status) {
    if (!getenv("LAYER_NO_BINARIES"))
        return next->clCreateProgramWithBinary(context, count, devices, lengths, binaries, statuses, status);
    *status = CL_INVALID_BINARY;
    return NULL;
}

static void log_call(const char *path, size_t number) {
    if (!path) return;
    int log = open(path, O_CREAT | O_WRONLY | O_APPEND, 0600);
    dprintf(log, "%s %zu\n", role(), number);
    close(log);
}

static cl_command_queue create_queue(cl_context context, cl_device_id device, cl_command_queue_properties properties,
                                     cl_int *status) {
    log_call(getenv("LAYER_LOG_QUEUES"), properties);
    return next->clCreateCommandQueue(context, device, properties, status);
}

// gpubench passes a program as one string that ends in a NUL.
static cl_program create_program(cl_context context, cl_uint count, const char **texts, const size_t *lengths,
                                 cl_int *status) {
    const char *fatal = getenv("LAYER_ABORT_ON"), *find = getenv("LAYER_FIND"), *rest = texts[0];
    if (fatal && strstr(rest, fatal)) abort();
    if (getenv("LAYER_HANG_ON") && strstr(rest, getenv("LAYER_HANG_ON"))) hang();
    log_call(getenv("LAYER_LOG_BUILDS"), strlen(rest));
    if (!find) return next->clCreateProgramWithSource(context, count, texts, lengths, status);
    char *rewritten;
    size_t length;
    FILE *stream = open_memstream(&rewritten, &length);
    for (const char *found; (found = strstr(rest, find)); rest = found + strlen(find))
        fprintf(stream, "%.*s%s", (int)(found - rest), rest, getenv("LAYER_REPLACE"));
    fputs(rest, stream);
    fclose(stream);
    cl_program program = next->clCreateProgramWithSource(context, 1, (const char **)&rewritten, NULL, status);
    free(rewritten);
    return program;
}

// Each read, and each launch of a kernel that is no probe, adds its letter to the file LAYER_CALLS. This gives the
// fault that LAYER_FAULT names if the call's place in that file is LAYER_FAULT_AT, or from there on for "empty".
static const char *due_fault(char letter) {
    const char *path = getenv("LAYER_CALLS"), *fault = getenv("LAYER_FAULT");
    if (!path) return "";
    int log = open(path, O_CREAT | O_WRONLY | O_APPEND, 0600);
    dprintf(log, "%c", letter);
    long place = lseek(log, 0, SEEK_CUR) - 1;
    close(log);
    if (!fault) return "";
    long due = atol(getenv("LAYER_FAULT_AT"));
    if (place != due && (place < due || strcmp(fault, "empty"))) return "";
    if (!strcmp(fault, "kill")) kill(getppid(), SIGKILL);
    if (!strcmp(fault, "interrupt")) kill(getppid(), SIGINT);
    if (!strcmp(fault, "kill") || !strcmp(fault, "interrupt")) hang();
    if (!strcmp(fault, "crash")) abort();
    return fault;
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                     const size_t *global, const size_t *local, cl_uint waits, const cl_event *wait_list,
                     cl_event *event) {
    static cl_int lasting_error;
    if (getenv("LAYER_NO_LAUNCHES")) abort();
    if (getenv("LAYER_HANG_AT_GROUP") && local && local[0] == (size_t)atol(getenv("LAYER_HANG_AT_GROUP"))) hang();
    char name[256] = "";
    const char *wanted = getenv("LAYER_ON_KERNEL"), *action = getenv("LAYER_DO");
    next->clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    if (!strstr(name, "probe") && !strcmp(due_fault('L'), "empty"))
        return next->clEnqueueMarkerWithWaitList(queue, waits, wait_list, event);
    if (wanted && strstr(name, wanted)) {
        if (!strcmp(action, "abort") || (!strcmp(action, "abort_later") && !is_first())) abort();
        if (!strcmp(action, "print")) dprintf(1, "{\xff noise");
        if (!strcmp(action, "hang")) hang();
        while (!strcmp(action, "wait") && access("go", F_OK)) usleep(1000);
        lasting_error = atoi(action);
    }
    if (lasting_error) return lasting_error;
    return next->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, waits, wait_list, event);
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t bytes, void *host, cl_int *status) {
    const char *most = getenv("LAYER_MAX_BUFFER");
    if (!most || bytes <= (size_t)atoll(most)) return next->clCreateBuffer(context, flags, bytes, host, status);
    *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return NULL;
}

static void spoil(void *data) {
    const char *cue = getenv("LAYER_SPOIL_AFTER");
    if (data && (!strcmp(due_fault('R'), "spoil") || (cue && !access(cue, F_OK)))) *(char *)data ^= 1;
}

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t bytes,
                          void *data, cl_uint waits, const cl_event *wait_list, cl_event *event) {
    cl_int status = next->clEnqueueReadBuffer(queue, buffer, blocks, offset, bytes, data, waits, wait_list, event);
    if (blocks) spoil(data);
    return status;
}

static void *map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, cl_map_flags flags, size_t offset,
                        size_t bytes, cl_uint waits, const cl_event *wait_list, cl_event *event, cl_int *status) {
    void *data = next->clEnqueueMapBuffer(queue, buffer, blocks, flags, offset, bytes, waits, wait_list, event, status);
    if (blocks) spoil(data);
    return data;
}

cl_int clGetLayerInfo(cl_layer_info query, size_t room, void *value, size_t *size) {
    if (query != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
    reply(&(cl_layer_api_version){CL_LAYER_API_VERSION_100}, sizeof(cl_layer_api_version), room, value, size);
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *target, cl_uint *entries_out,
                   const cl_icd_dispatch **dispatch) {
    (void)entries;
    next = target;
    ours.clGetDeviceInfo = device_info;
    ours.clGetPlatformInfo = platform_info;
    ours.clGetEventProfilingInfo = profiling_info;
    ours.clCreateProgramWithSource = create_program;
    ours.clCreateContext = create_context;
    ours.clCreateProgramWithBinary = load_binary;
    ours.clCreateCommandQueue = create_queue;
    ours.clCreateBuffer = create_buffer;
    ours.clEnqueueNDRangeKernel = launch;
    ours.clEnqueueReadBuffer = read_buffer;
    ours.clEnqueueMapBuffer = map_buffer;
    *entries_out = sizeof ours / sizeof(void *);
    *dispatch = &ours;
    return CL_SUCCESS;
}
