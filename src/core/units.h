/* Physical constants (CODATA 2018) in nm, ps, u, e, K, kJ/mol and bar. */
#ifndef TERN_CORE_UNITS_H
#define TERN_CORE_UNITS_H

#define TERN_PI 3.14159265358979323846
#define TERN_SQRT_PI 1.77245385090551602730
#define TERN_DEGREE (TERN_PI / 180.0)
#define TERN_BOLTZMANN 8.31446261815324e-3 /* kJ/(mol K) */
#define TERN_COULOMB 138.935457644382      /* kJ nm/(mol e^2) */
#define TERN_FARADAY 96.4853321233100      /* kJ/(mol e V) */
#define TERN_BAR 16.6053906717385          /* bar per kJ/(mol nm^3) */
#define TERN_KG_PER_M3 1.66053906660       /* kg/m^3 per u/nm^3 */

#endif
