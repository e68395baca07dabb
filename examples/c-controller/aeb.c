/* A forward collision warning and emergency brake, as an FMI 2.0 co-simulation FMU. */
#include <stdlib.h>

#include "fmi2Functions.h"

/* The value references of modelDescription.xml. */
enum { EGO_SPEED, DISTANCE, RANGE_RATE, ACCEL_COMMAND, WARNING_TTC, DECELERATION, REAL_COUNT };

typedef struct {
    double real[REAL_COUNT];
    int warning;
} Aeb;

static const Aeb AT_START = {.real = {[DISTANCE] = 250.0, [WARNING_TTC] = 2.6, [DECELERATION] = 9.0}};
static const double REACTION_TIME = 0.5; /* s: the sensor's latency, and the brake's delay and build-up */
static const double SPARE_GAP = 1.0;     /* m */
static const double LOWEST_SPEED = 8.0;  /* km/h: below it, no braking begins */

static void decide(Aeb *aeb) {
    double *real = aeb->real;
    double closing = -real[RANGE_RATE];
    double needed = SPARE_GAP + closing * REACTION_TIME + closing * closing / (2 * real[DECELERATION]);
    int begins = real[DISTANCE] < needed && real[EGO_SPEED] > LOWEST_SPEED;
    int brakes = closing > 0 && (begins || real[ACCEL_COMMAND] < 0);
    aeb->warning = closing > 0 && real[DISTANCE] < closing * real[WARNING_TTC];
    real[ACCEL_COMMAND] = brakes ? -real[DECELERATION] : 0.0;
}

/* The rest is FMI. */

const char *fmi2GetTypesPlatform(void) { return fmi2TypesPlatform; }
const char *fmi2GetVersion(void) { return fmi2Version; }

fmi2Component fmi2Instantiate(fmi2String name, fmi2Type type, fmi2String guid, fmi2String resources,
                              const fmi2CallbackFunctions *host, fmi2Boolean visible, fmi2Boolean logging) {
    Aeb *aeb = malloc(sizeof *aeb);
    if (aeb) *aeb = AT_START;
    return aeb;
}

void fmi2FreeInstance(fmi2Component aeb) { free(aeb); }

fmi2Status fmi2Reset(fmi2Component aeb) {
    *(Aeb *)aeb = AT_START;
    return fmi2OK;
}

fmi2Status fmi2DoStep(fmi2Component aeb, fmi2Real time, fmi2Real step, fmi2Boolean no_going_back) {
    decide(aeb);
    return fmi2OK;
}

fmi2Status fmi2SetReal(fmi2Component aeb, const fmi2ValueReference references[], size_t count,
                       const fmi2Real values[]) {
    for (size_t i = 0; i < count; i++) {
        if (references[i] >= REAL_COUNT) return fmi2Error;
        ((Aeb *)aeb)->real[references[i]] = values[i];
    }
    return fmi2OK;
}

fmi2Status fmi2GetReal(fmi2Component aeb, const fmi2ValueReference references[], size_t count, fmi2Real values[]) {
    for (size_t i = 0; i < count; i++) {
        if (references[i] >= REAL_COUNT) return fmi2Error;
        values[i] = ((Aeb *)aeb)->real[references[i]];
    }
    return fmi2OK;
}

fmi2Status fmi2GetBoolean(fmi2Component aeb, const fmi2ValueReference references[], size_t count,
                          fmi2Boolean values[]) {
    for (size_t i = 0; i < count; i++) values[i] = ((Aeb *)aeb)->warning;
    return fmi2OK;
}

/* The standard asks for every function, even those with nothing to do or that are not offered. */
#define GIVES(status, function, ...) fmi2Status function(fmi2Component aeb, ##__VA_ARGS__) { return status; }
#define VARIABLES const fmi2ValueReference references[], size_t count

GIVES(fmi2OK, fmi2SetDebugLogging, fmi2Boolean on, size_t count, const fmi2String categories[])
GIVES(fmi2OK, fmi2SetupExperiment, fmi2Boolean has_tolerance, fmi2Real tolerance, fmi2Real start,
      fmi2Boolean has_stop, fmi2Real stop)
GIVES(fmi2OK, fmi2EnterInitializationMode)
GIVES(fmi2OK, fmi2ExitInitializationMode)
GIVES(fmi2OK, fmi2Terminate)
GIVES(fmi2Error, fmi2GetInteger, VARIABLES, fmi2Integer values[])
GIVES(fmi2Error, fmi2GetString, VARIABLES, fmi2String values[])
GIVES(fmi2Error, fmi2SetInteger, VARIABLES, const fmi2Integer values[])
GIVES(fmi2Error, fmi2SetBoolean, VARIABLES, const fmi2Boolean values[])
GIVES(fmi2Error, fmi2SetString, VARIABLES, const fmi2String values[])
GIVES(fmi2Error, fmi2GetFMUstate, fmi2FMUstate *state)
GIVES(fmi2Error, fmi2SetFMUstate, fmi2FMUstate state)
GIVES(fmi2Error, fmi2FreeFMUstate, fmi2FMUstate *state)
GIVES(fmi2Error, fmi2SerializedFMUstateSize, fmi2FMUstate state, size_t *size)
GIVES(fmi2Error, fmi2SerializeFMUstate, fmi2FMUstate state, fmi2Byte bytes[], size_t size)
GIVES(fmi2Error, fmi2DeSerializeFMUstate, const fmi2Byte bytes[], size_t size, fmi2FMUstate *state)
GIVES(fmi2Error, fmi2GetDirectionalDerivative, VARIABLES, const fmi2ValueReference knowns[], size_t known_count,
      const fmi2Real seeds[], fmi2Real values[])
GIVES(fmi2Error, fmi2SetRealInputDerivatives, VARIABLES, const fmi2Integer orders[], const fmi2Real values[])
GIVES(fmi2Error, fmi2GetRealOutputDerivatives, VARIABLES, const fmi2Integer orders[], fmi2Real values[])
GIVES(fmi2Error, fmi2CancelStep)
GIVES(fmi2Discard, fmi2GetStatus, const fmi2StatusKind kind, fmi2Status *value)
GIVES(fmi2Discard, fmi2GetRealStatus, const fmi2StatusKind kind, fmi2Real *value)
GIVES(fmi2Discard, fmi2GetIntegerStatus, const fmi2StatusKind kind, fmi2Integer *value)
GIVES(fmi2Discard, fmi2GetBooleanStatus, const fmi2StatusKind kind, fmi2Boolean *value)
GIVES(fmi2Discard, fmi2GetStringStatus, const fmi2StatusKind kind, fmi2String *value)
